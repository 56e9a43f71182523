//go:build unix

package provision

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/crypto/ssh"

	"loam/internal/test/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type keyPair struct {
	ssh.Signer
	raw             any
	private, public string
}

func pairOf(raw any) keyPair {
	signer := must(ssh.NewSignerFromKey(raw))
	return keyPair{
		signer, raw,
		string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(raw, "")))), string(ssh.MarshalAuthorizedKey(signer.PublicKey())),
	}
}

func newKey() keyPair {
	_, raw, _ := ed25519.GenerateKey(nil)
	return pairOf(raw)
}

func (authority keyPair) certify(key keyPair, kind uint32, principal string) string {
	certificate := &ssh.Certificate{
		Key: key.PublicKey(), CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity,
	}
	if err := certificate.SignCert(rand.Reader, authority); err != nil {
		panic(err)
	}
	return string(ssh.MarshalAuthorizedKey(certificate))
}

// server is OpenSSH's, on loopback. It admits the present user by keys that exist only for the test.
type server struct {
	dir, login                       string
	port                             int
	user, host, otherHost, authority keyPair
}

func startServer(t *testing.T) *server {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	t.Setenv("SSH_AUTH_SOCK", "")
	s := &server{
		dir: t.TempDir(), login: must(user.Current()).Username,
		user: newKey(), host: newKey(), authority: newKey(), otherHost: pairOf(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))),
	}
	config := "MaxAuthTries 3\n"
	for i, setting := range [][2]string{
		{"HostKey", s.host.private}, {"HostKey", s.otherHost.private}, {
			"HostCertificate", s.authority.certify(s.host, ssh.HostCert, "127.0.0.1"),
		},
		{"AuthorizedKeysFile", s.user.public}, {"TrustedUserCAKeys", s.authority.public},
	} {
		config += fmt.Sprintln(setting[0], write(t, filepath.Join(s.dir, "etc", strconv.Itoa(i)), setting[1]))
	}
	// Sessions get a home of their own, so that they touch nothing of the real user's.
	config += fmt.Sprintf("SetEnv HOME=%s\nForceCommand cd %[1]s && eval \"$SSH_ORIGINAL_COMMAND\"\n", s.dir)
	s.port = must(strconv.Atoi(testenv.SSHD(t, config)))
	return s
}

func (s *server) connection(changes args) args {
	all := args{
		"host": "127.0.0.1", "port": s.port, "user": s.login,
		"private_key": s.user.private, "timeout": "30s", "script_path": s.dir + "/it's %RAND%.sh",
	}
	maps.Copy(all, changes)
	return all
}

// listen serves each connection to a listener until the test ends.
func listen(t *testing.T, network, address string, serve func(net.Conn)) net.Addr {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr()
}

// passwordServer stands in for sshd, which checks passwords only against the system's accounts. It runs nothing.
func passwordServer(t *testing.T, admit func(password string) bool, interactive bool) int {
	check := func(password string) (*ssh.Permissions, error) {
		if !admit(password) {
			return nil, errors.New("denied")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{}
	config.AddHostKey(newKey())
	if interactive {
		config.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password:"}, []bool{false})
			return check(append(answers, "")[0])
		}
	} else {
		config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return check(string(password)) }
	}
	return listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		if _, _, requests, err := ssh.NewServerConn(conn, config); err == nil {
			ssh.DiscardRequests(requests)
		}
	}).(*net.TCPAddr).Port
}
