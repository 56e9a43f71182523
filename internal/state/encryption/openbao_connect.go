package encryption

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"loam/internal/host"
	"loam/internal/state/backend/network"
	"loam/internal/state/backend/settings"
)

// baoEnvironment is what OpenBao's own clients read.
type baoEnvironment struct {
	Address   string `env:"BAO_ADDR,VAULT_ADDR"`
	Agent     string `env:"BAO_AGENT_ADDR,VAULT_AGENT_ADDR"` // wins over any address
	Proxy     string `env:"BAO_PROXY_ADDR,VAULT_PROXY_ADDR,BAO_HTTP_PROXY,VAULT_HTTP_PROXY"`
	Token     string `env:"BAO_TOKEN,VAULT_TOKEN"`
	Namespace string `env:"BAO_NAMESPACE,VAULT_NAMESPACE"`

	AuthorityFile   string `env:"BAO_CACERT,VAULT_CACERT"`
	AuthorityText   string `env:"BAO_CACERT_BYTES,VAULT_CACERT_BYTES"`
	AuthorityFolder string `env:"BAO_CAPATH,VAULT_CAPATH"`
	Certificate     string `env:"BAO_CLIENT_CERT,VAULT_CLIENT_CERT"`
	CertificateKey  string `env:"BAO_CLIENT_KEY,VAULT_CLIENT_KEY"`
	ServerName      string `env:"BAO_TLS_SERVER_NAME,VAULT_TLS_SERVER_NAME"`
	SkipVerify      bool   `env:"BAO_SKIP_VERIFY,VAULT_SKIP_VERIFY"`
}

// connectToBao's errors quote no URL, which may hold a password.
func connectToBao(h host.Host, address, token string) (service, *url.URL, error) {
	env, err := settings.FromEnvironment[baoEnvironment](h)
	if err != nil {
		return service{}, nil, err
	}
	server, err := url.Parse(cmp.Or(env.Agent, address, env.Address, "https://127.0.0.1:8200"))
	if err != nil || server.Scheme != "https" && server.Scheme != "http" {
		return service{}, nil, errors.New("address (or BAO_ADDR, or BAO_AGENT_ADDR) must be a URL that starts with https:// or http://")
	}
	transport := network.Transport(h)
	if env.Proxy != "" {
		proxy, err := url.Parse(env.Proxy)
		if err != nil {
			return service{}, nil, errors.New("BAO_PROXY_ADDR is not a URL")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	header := http.Header{"X-Vault-Request": {"true"}}
	for name, text := range map[string]string{"X-Vault-Token": cmp.Or(token, env.Token), "X-Vault-Namespace": env.Namespace} {
		if text != "" {
			header.Set(name, strings.TrimSpace(text))
		}
	}
	return service{"OpenBao", &http.Client{Transport: transport}, header}, server, env.secure(h, transport.TLSClientConfig)
}

func (env baoEnvironment) secure(h host.Host, config *tls.Config) error {
	config.ServerName, config.InsecureSkipVerify = env.ServerName, env.SkipVerify
	if env.Certificate+env.CertificateKey != "" {
		pair, err := tls.LoadX509KeyPair(h.Path(env.Certificate), h.Path(env.CertificateKey))
		if err != nil { // which would quote a key that is given in the place of its path
			return errors.New("BAO_CLIENT_CERT and BAO_CLIENT_KEY must name the PEM files of a certificate and of its key")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if env.AuthorityFile+env.AuthorityText+env.AuthorityFolder == "" {
		return nil
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(env.authorities(h)) {
		return errors.New("no certificate in PEM can be read from BAO_CACERT, BAO_CACERT_BYTES or BAO_CAPATH")
	}
	return nil
}

// authorities reads the first source that is set. A file that cannot be read adds nothing.
func (env baoEnvironment) authorities(h host.Host) (certificates []byte) {
	if env.AuthorityFile != "" {
		certificates, _ = os.ReadFile(h.Path(env.AuthorityFile))
		return certificates
	} else if env.AuthorityText != "" {
		return []byte(env.AuthorityText)
	}
	entries, _ := os.ReadDir(h.Path(env.AuthorityFolder))
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(h.Path(env.AuthorityFolder), entry.Name()))
		certificates = fmt.Appendf(certificates, "%s\n", text)
	}
	return certificates
}
