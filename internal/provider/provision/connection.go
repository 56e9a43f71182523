package provision

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/provider/schema"
)

// ConnectionSchema describes a connection block. No argument is required of one block,
// since a provisioner's block is merged with its resource's.
func ConnectionSchema() *schema.Block {
	attributes := map[string]*schema.Attribute{}
	for ty, names := range map[cty.Type][]string{
		cty.String: {
			"type", "host", "user", "password", "timeout", "script_path", "target_platform",
			"private_key", "certificate", "host_key", "agent_identity",
			"proxy_scheme", "proxy_host", "proxy_user_name", "proxy_user_password",
			"bastion_host", "bastion_host_key", "bastion_user", "bastion_password", "bastion_private_key", "bastion_certificate",
			"cacert",
		},
		cty.Number: {"port", "proxy_port", "bastion_port"},
		cty.Bool:   {"agent", "https", "insecure", "use_ntlm"},
	} {
		for _, name := range names {
			attributes[name] = optional(ty)
		}
	}
	return &schema.Block{Attributes: attributes}
}

// settings is a connection block with its defaults.
type settings struct {
	target     hop
	bastion    *hop
	proxy      *url.URL
	timeout    time.Duration
	windows    bool
	scriptPath string
	agent      cty.Value // null: use one if there is one
	identity   string
}

// hop is one SSH server and the way into it.
type hop struct {
	prefix                           string // of its arguments' names
	host, port, user, password       string
	privateKey, certificate, hostKey string
}

func (h hop) address() string { return net.JoinHostPort(h.host, h.port) }

// CheckConnection refuses a kind of connection that Loam lacks. The value may be null, or partly unknown.
func CheckConnection(block cty.Value) error {
	if block.IsNull() || !block.GetAttr("type").IsKnown() {
		return nil
	}
	switch text(block, "type") {
	case "", "ssh":
		return nil
	case "winrm":
		return harmless(`Loam does not support WinRM. ` +
			`Enable OpenSSH on the machine, and use type = "ssh" with target_platform = "windows".`)
	default:
		return harmless(`The connection's type must be "ssh".`)
	}
}

func readSettings(block cty.Value) (*settings, error) {
	if block.IsNull() {
		return nil, harmless("This provisioner needs a connection block. Add one to it or to its resource.")
	}
	if err := CheckConnection(block); err != nil {
		return nil, err
	}
	s := &settings{agent: block.GetAttr("agent"), identity: text(block, "agent_identity")}
	var err error
	s.target, err = readHop(block, "", hop{port: "22", user: "root"})
	if err != nil {
		return nil, err
	} else if s.target.host == "" {
		return nil, harmless("The connection's host must not be empty.")
	}
	if text(block, "bastion_host") != "" {
		s.bastion = new(hop)
		*s.bastion, err = readHop(block, "bastion_", s.target)
		if err != nil {
			return nil, err
		}
	}
	s.timeout, err = time.ParseDuration(cmp.Or(text(block, "timeout"), "5m"))
	if err != nil {
		return nil, harmless(`The connection's timeout must be a duration such as "30s" or "5m".`)
	}
	s.scriptPath = text(block, "script_path")
	switch text(block, "target_platform") {
	case "", "unix":
		s.scriptPath = cmp.Or(s.scriptPath, "/tmp/terraform_%RAND%.sh")
	case "windows":
		s.scriptPath, s.windows = cmp.Or(s.scriptPath, "C:/windows/temp/terraform_%RAND%.cmd"), true
	default:
		return nil, harmless(`The connection's target_platform must be "unix" or "windows".`)
	}
	s.proxy, err = readProxy(block)
	return s, err
}

func readHop(block cty.Value, prefix string, defaults hop) (hop, error) {
	port, err := readPort(block, prefix+"port")
	h := hop{
		prefix:      prefix,
		host:        strings.Trim(text(block, prefix+"host"), "[]"),
		port:        cmp.Or(port, defaults.port),
		user:        cmp.Or(text(block, prefix+"user"), defaults.user),
		password:    cmp.Or(text(block, prefix+"password"), defaults.password),
		privateKey:  text(block, prefix+"private_key"),
		certificate: text(block, prefix+"certificate"),
		hostKey:     text(block, prefix+"host_key"),
	}
	if h.privateKey == "" { // a certificate goes with its key
		h.privateKey, h.certificate = defaults.privateKey, cmp.Or(h.certificate, defaults.certificate)
	}
	return h, err
}

// readPort returns "" for null and for zero.
func readPort(block cty.Value, name string) (string, error) {
	v := block.GetAttr(name)
	if v.IsNull() || v.AsBigFloat().Sign() == 0 {
		return "", nil
	}
	port, _ := v.AsBigFloat().Int64()
	if !v.AsBigFloat().IsInt() || port < 0 || port > 65535 {
		return "", harmless("The connection's " + name + " must be a whole number from 1 to 65535.")
	}
	return fmt.Sprint(port), nil
}

func readProxy(block cty.Value) (*url.URL, error) {
	host, scheme := strings.Trim(text(block, "proxy_host"), "[]"), cmp.Or(text(block, "proxy_scheme"), "http")
	if host == "" {
		return nil, nil
	}
	usualPort, known := map[string]string{"http": "80", "https": "443", "socks5": "1080"}[scheme]
	if !known {
		return nil, harmless(`The connection's proxy_scheme must be "http", "https" or "socks5".`)
	}
	port, err := readPort(block, "proxy_port")
	proxy := &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, cmp.Or(port, usualPort))}
	if user := text(block, "proxy_user_name"); user != "" {
		proxy.User = url.UserPassword(user, text(block, "proxy_user_password"))
	}
	return proxy, err
}
