package remote

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	userInfo  = regexp.MustCompile(`://([^/\s]+|[^/\s:]+:[^/\s@]*[^/\s@0-9][^\s@]*)@`) // the second form is a password with a bare slash
	parameter = regexp.MustCompile(`[?&]([\w.-]+)=([^&\s'"]+)`)
)

const hidden = "REDACTED"

// Redact hides the credentials in each URL within a text: the user and password, and all
// query values but those known to be harmless.
func Redact(text string) string {
	text = userInfo.ReplaceAllStringFunc(text, func(match string) string {
		if match == "://git@" {
			return match
		}
		return "://" + hidden + "@"
	})
	return parameter.ReplaceAllStringFunc(text, func(match string) string {
		if name, _, _ := strings.Cut(match, "="); !harmless(name[1:]) {
			return name + "=" + hidden
		}
		return match
	})
}

func harmless(parameter string) bool {
	known := []string{"ref", "rev", "depth", "archive", "checksum", "version", "region", "aws_profile", "tag", "digest"}
	return slices.Contains(known, parameter)
}

// scrub is Redact for a message about a source. It also hides that source's credentials where they stand alone.
func scrub(message, source string) string {
	var secrets []string
	for _, match := range userInfo.FindAllStringSubmatch(source, -1) {
		secrets = append(secrets, match[1][strings.Index(match[1], ":")+1:])
	}
	for _, match := range parameter.FindAllStringSubmatch(source, -1) {
		if !harmless(match[1]) {
			secrets = append(secrets, match[2])
		}
	}
	for _, secret := range secrets {
		plain, _ := url.PathUnescape(secret)
		for _, form := range []string{secret, plain, url.QueryEscape(plain)} {
			if len(form) > 5 { // a shorter one would also match ordinary words
				message = strings.ReplaceAll(message, form, hidden)
			}
		}
	}
	return Redact(message)
}
