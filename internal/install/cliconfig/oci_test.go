package cliconfig

import (
	"fmt"
	"strings"
	"testing"

	"loam/internal/addr"
)

func TestBadOCISettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	mirror := func(template, include string) string {
		return `provider_installation { oci_mirror { repository_template = "` + template + `", include = [` + include + `] } }`
	}
	const login = `{ username = "me", password = "CANARY" }`
	for _, c := range [][2]string{
		{mirror("", ""), "is needed"},
		{mirror("a.b/${namespace}/${type}", ""), "${hostname}"},
		{mirror("a.b/${namespace}/${type}", `"x.y/*/*", "*/*"`), "${hostname}"},
		{mirror("a.b/${type}", `"x.y/*/*"`), "${namespace}"},
		{mirror("a.b/c", `"acme/a", "acme/b"`), "${type}"},
		{mirror("a.b/${name}", `"acme/a"`), `"name"`},
		{mirror("a.b/${lower(type)}", `"acme/a"`), "Functions"},
		{mirror("${null}", `"acme/a"`), "no address"},
		{mirror("https://a.b/c", `"acme/a"`), "no address"},
		{mirror("me:CANARY@a.b/c", `"acme/a"`), "no address"},
		{mirror("a.b/c:latest", `"acme/a"`), "no address"},
		{`oci_credentials ` + login, "label"},
		{`oci_credentials "https://me:CANARY@a.b" ` + login, "label"},
		{strings.Repeat(`oci_credentials "a.b" `+login+"\n", 2), "line 2, a.b has such a block"},
		{`oci_credentials "a.b" { password = "CANARY" }`, "give either"},
		{`oci_credentials "a.b" { access_token = "CANARY" }`, "give either"},
		{`oci_credentials "a.b" { username = "me", password = "CANARY", docker_credentials_helper = "h" }`, "give either"},
		{`oci_credentials "a.b" { username = "me", password = ["CANARY"] }`, "password"},
		{`oci_credentials "a.b/c" { docker_credentials_helper = "h" }`, "no path"},
		{strings.Repeat("oci_default_credentials {}\n", 2), "only one"},
		{`oci_default_credentials { discover_ambient_credentials = false, docker_style_config_files = ["a"] }`, "no effect"},
	} {
		config, diags := load(t, map[string]string{".tofurc": c[0]})
		said := diags.Error()
		if strings.HasPrefix(c[0], "oci_") { // a login's fault stops only what needs one
			if diags != nil {
				t.Errorf("%s stops every command: %v", c[0], diags)
			}
			_, _, err := config.OCILogin("x.y/z")
			said = fmt.Sprint(err)
		}
		if !strings.Contains(said, c[1]) || !strings.Contains(said, ".tofurc") || strings.Contains(said, "CANARY") {
			t.Errorf("%s: got %s, want %q", c[0], said, c[1])
		}
	}
}

func TestOCISettingsInJSON(t *testing.T) {
	c, diags := load(t, map[string]string{".docker/config.json": `{"credsStore": "ambient"}`, ".terraform.d/a.tfrc.json": `{
  "oci_credentials": {"a.b": {"docker_credentials_helper": "h"}, "a.b/c": {"username": "me", "password": "p"}},
  "oci_default_credentials": {"docker_style_config_files": []},
  "provider_installation": {"oci_mirror": {"repository_template": "a.b/${type}", "include": ["acme/*", "registry.opentofu.org/acme/x"]}}}`})
	if diags != nil {
		t.Fatal(diags)
	}
	for repository, want := range map[string]OCILogin{"a.b/cd": {Helper: "h"}, "a.b/c/d": {Username: "me", Password: "p"}, "a.bc/d": {}} {
		if got, _, err := c.OCILogin(repository); got != want || err != nil {
			t.Errorf("%s: got %v, %v", repository, got, err)
		}
	}
	if got, err := c.Methods[0].Repository(addr.Provider{Namespace: "acme", Type: "x"}); got != "a.b/x" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestANamedDockerFileMustExist(t *testing.T) {
	c, _ := load(t, map[string]string{".tofurc": `oci_default_credentials { docker_style_config_files = ["absent.json"] }`})
	if _, _, err := c.OCILogin("a.b/c"); err == nil || !strings.Contains(err.Error(), "absent.json") {
		t.Errorf("got %v", err)
	}
}
