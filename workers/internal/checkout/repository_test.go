package checkout

import (
	"testing"

	"loam/internal/host"
)

func TestIdentity(t *testing.T) {
	for address, want := range map[string]string{
		"git@Example.com:team/estate.git":                  "example.com/team/estate",
		"ssh://git@example.com:2222/team/estate":           "example.com/team/estate",
		"https://user:CANARY@example.com/team/estate.git/": "example.com/team/estate",
		"https://example.com/team/other":                   "example.com/team/other",
		"file:///no/such/estate/.git":                      "/no/such/estate",
		"../estate":                                        "/no/such/estate",
	} {
		if got, err := At(host.New("/no/such/folder", nil), address); got.Identity != want {
			t.Errorf("%s is %q, with %v", address, got.Identity, err)
		}
	}
}
