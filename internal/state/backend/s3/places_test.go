//go:build unix

package s3

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/host"
	"loam/internal/test/backendtest"
)

// closedOff returns an environment in which a request for any other machine ends at a proxy that forwards nothing.
func closedOff(t *testing.T, home string) []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a request went astray, to %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HOME=" + home, "HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "AWS_ENDPOINT_URL=http://astray.test",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=main-1"}
}

func TestEveryRoleIsAssumedAtTheConfiguredSTS(t *testing.T) {
	scopes := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scopes <- r.Header.Get("Authorization")
		issuer(w, r)
	}))
	defer server.Close()
	home := awsHome(t)
	for name, c := range map[string]struct{ profile, env string }{
		"a profile's role":         {"role", ""},
		"a chain of roles":         {"chain", ""},
		"a profile's web identity": {"web", ""},
		"the environment's":        {"", "AWS_WEB_IDENTITY_TOKEN_FILE=token AWS_ROLE_ARN=env"},
	} {
		t.Run(name, func(t *testing.T) {
			block := &config{Profile: c.profile, Endpoints: &endpoints{STS: server.URL}, STSRegion: "sts-1", MaxRetries: new(0)}
			_, err := block.signIn(t.Context(), host.New(home, append(closedOff(t, home), strings.Fields(c.env)...)))
			backendtest.OK(t, err)
			if len(scopes) == 0 {
				t.Error("STS was not called")
			}
			for len(scopes) > 0 {
				if scope := <-scopes; scope != "" && !strings.Contains(scope, "/sts-1/sts/") {
					t.Errorf("not signed for sts_region: %s", scope)
				}
			}
		})
	}
	t.Run("AWS_STS_ENDPOINT", func(t *testing.T) {
		env := append(closedOff(t, home), "AWS_PROFILE=role", "AWS_STS_ENDPOINT="+server.URL)
		_, err := SignIn(t.Context(), host.New(home, env), "KMS", nil)
		backendtest.OK(t, err)
	})
}

// Terraform and OpenTofu expand the same paths, but for the one whose file has a dollar in its name.
func TestPathsTakeTheProjectsVariables(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(issuer))
	defer server.Close()
	home := awsHome(t)
	for name, text := range map[string][]byte{
		"ca.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		"a$b":    []byte("[default]\naws_access_key_id = DOLLAR\naws_secret_access_key = s\n"),
	} {
		backendtest.OK(t, os.WriteFile(filepath.Join(home, name), text, 0o600))
	}
	poison(t)
	web := &webIdentity{ARN: "r", TokenFile: "$HOME/token"}
	for _, c := range []struct {
		want  string
		block config
		env   string
	}{
		{"OTHER", config{CredentialsFiles: []string{"$HOME/other"}}, ""},
		{"OTHER", config{CredentialsFiles: []string{"${WHERE}/oth${UNSET}er"}}, "WHERE=~"},
		{"OTHER", config{OldCredentialsFile: "$HOME/other"}, ""},
		{"OTHER", config{ConfigFiles: []string{"$HOME/other"}}, ""},
		{"OTHER", config{}, "AWS_SHARED_CREDENTIALS_FILE=$HOME/other"},
		{"OTHER", config{}, "AWS_SHARED_CREDENTIALS_FILE=~/other"},
		{"refused", config{}, "AWS_CONFIG_FILE=$HOME/other"},
		{"DOLLAR", config{CredentialsFiles: []string{"a$b"}}, ""},
		{"AssumeRoleWithWebIdentity-r-filed", config{WebIdentity: web, CABundle: "$HOME/ca.pem"}, ""},
		{"AssumeRoleWithWebIdentity-r-filed", config{WebIdentity: web}, "AWS_CA_BUNDLE=$HOME/ca.pem"},
	} {
		t.Run(c.want, func(t *testing.T) {
			c.block.Endpoints = &endpoints{STS: server.URL}
			s, err := c.block.signIn(t.Context(), host.New(home, append(closedOff(t, home), strings.Fields(c.env)...)))
			if s == nil {
				s = &session{}
			}
			if got := outcome(t, s.sdk, s.sdk, err); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}
