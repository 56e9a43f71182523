package remote

import (
	"strings"
	"testing"
)

func TestCredentialsAreHidden(t *testing.T) {
	for _, source := range []string{
		"git::https://user:CANARY@example.com/a.git?ref=v1",
		"https://CANARY@example.com/a.zip?ref=v1",
		"https://u:CAN@ARY@example.com?ref=v1",
		"git::ssh://git@example.com/a?sshkey=CANARY&ref=v1",
		"s3::https://example.com/a?ref=v1&aws_access_key_secret=CANARY%2F",
		"git::https://user:CAN/ARY@example.com/a.git?ref=v1",
	} {
		got := Redact(source)
		if strings.Contains(got, "ARY") || !strings.Contains(got, "example.com") || !strings.Contains(got, "ref=v1") {
			t.Errorf("got %s", got)
		}
	}
	if got := scrub("the password CANARY/1 is wrong", "https://u:CANARY%2F1@example.com"); strings.Contains(got, "CANARY") {
		t.Errorf("got %s", got)
	}
}
