//go:build unix

package cliconfig

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
)

func load(t *testing.T, files map[string]string, environ ...string) (*Config, diag.List) {
	home := t.TempDir()
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return Load(host.New(home, append([]string{"HOME=" + home}, environ...)), "")
}

const native = "\uFEFF" + `plugin_cache_dir = "$HOME/plugins"
disable_checkpoint = true
provider_installation {
  dev_overrides { "acme/a" = "/dev/a" }
  filesystem_mirror {
    path    = "/mirror"
    include = ["Example.com/*/*"]
  }
  direct {}
}`

const inJSON = `{"plugin_cache_dir": "$HOME/plugins", "provider_installation": {
  "dev_overrides": {"acme/a": "/dev/a"}, "filesystem_mirror": {"path": "/mirror", "include": ["example.com/*/*"]}, "direct": {}}}`

func TestEachFileAndSyntax(t *testing.T) {
	want := []Method{{Kind: FilesystemMirror, Location: "/mirror", Include: []Pattern{{"example.com", "*", "*"}}}, {Kind: Direct}}
	for name, text := range map[string]string{
		".terraformrc": native, ".tofurc": strings.ReplaceAll(native, "\n", "\r\n"), ".terraform.d/a.tfrc.json": inJSON,
	} {
		c, diags := load(t, map[string]string{name: text})
		override := c.DevOverride(addr.Provider{Host: addr.OpenTofuHost, Namespace: "acme", Type: "a"})
		if diags != nil || !reflect.DeepEqual(c.Methods, want) || c.PluginCacheDir != c.under("HOME", "plugins") || override != "/dev/a" {
			t.Errorf("%s: got %+v, %v", name, c, diags)
		}
	}
}

func TestBadFilesAreRefusedWithoutTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"credentials \"a.b\" {\n token = CANARY\n}":                              "line 2",
		`{"credentials": {"a.b": {"token": CANARY}}}`:                            "syntax",
		`credentials "https://a.b/" { token = "CANARY" }`:                        "not a host name",
		`provider_installation { ftp_mirror {} }`:                                "not supported",
		`provider_installation { filesystem_mirror {} }`:                         "path is needed",
		`provider_installation { network_mirror { url = "http://u:CANARY@a" } }`: "https://",
		`provider_installation { direct { exclude = ["a*/b"] } }`:                "whole part",
	} {
		_, diags := load(t, map[string]string{".terraformrc": text})
		if !strings.Contains(diags.Error(), want) || strings.Contains(diags.Error(), "CANARY") {
			t.Errorf("%s: got %v, want %q", text, diags, want)
		}
	}
}

func TestTokenPrecedence(t *testing.T) {
	const loggedIn = `{"credentials": {"a.example": {"token": "login"}, "c.example:8443": {"token": "login"}}}`
	c, diags := load(t, map[string]string{
		".terraformrc": "credentials \"A.example\" { token = \"block\" }\ncredentials \"my-b.example\" { token = \"block\" }\n" +
			"credentials_helper \"h\" { args = [\"arg\"] }",
		".terraform.d/credentials.tfrc.json":           loggedIn,
		".terraform.d/plugins/terraform-credentials-h": "#!/bin/sh\necho \"{\\\"token\\\": \\\"$*\\\"}\"",
	}, "TF_TOKEN_my__b_example=variable", "TF_TOKEN_xn____caf__dma_example=accent")
	for host, want := range map[string]string{
		"a.example": "block", "my-b.example": "variable", "café.example": "accent",
		"c.example:8443": "login", "c.example": "arg get c.example",
	} {
		if got, err := c.Token(t.Context(), host); diags != nil || err != nil || got != want {
			t.Errorf("%s: got %q, %v, %v, want %q", host, got, err, diags, want)
		}
	}
	if err := c.SetToken(t.Context(), "a.example", "new"); err == nil || !strings.Contains(err.Error(), "by hand") {
		t.Errorf("got %v", err)
	}
}

func FuzzAnyTextIsAcceptedOrRefused(f *testing.F) {
	for _, seed := range []string{
		native, inJSON, `provider_installation = 1`, `provider_installation "x" "y" {}`, `{"host":{"a":[1]}}`, `"\777" {}`, `{"\0":`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, _ := Load(host.Host{}, "")
		if c.merge("file", []byte(text)) != nil {
			return
		}
		for _, method := range c.Methods {
			if (method.Kind == Direct) != (method.Location == "") {
				t.Errorf("accepted %+v", method)
			}
		}
	})
}
