package addr

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	hiddenSetting = "(sensitive value)"
	minDistinct   = 6          // a shorter text could be part of any word
	fieldMarks    = "/\"'`=:@" // what stands beside a field of a URL or of a connection string
)

// secretText is something to take out of messages.
type secretText struct {
	text    string
	isField bool // it could be an ordinary word, so it counts only where it is set off as a field
}

// HideSettings adds the sensitive settings of a backend or a key provider, which Text then takes out.
// Libraries escape such a text, or quote just a part of it: a URL's host, or a connection's user.
func (m *Mask) HideSettings(settings ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, setting := range settings {
		m.hideSpellings(setting, false)
		lower := strings.ToLower(setting) // as a place has its host, and some names
		for _, part := range slices.Concat(partsOf(setting), partsOf(lower), []string{lower}) {
			m.hideSpellings(part, !strings.ContainsFunc(part, func(r rune) bool { return r < 'a' || r > 'z' }))
		}
	}
	slices.SortStableFunc(m.settings, func(a, b secretText) int { return cmp.Compare(len(b.text), len(a.text)) })
}

func (m *Mask) hideSpellings(text string, isWord bool) {
	text = strings.Trim(text, "/")
	quoted, asPath := strconv.Quote(text), (&url.URL{Path: text}).EscapedPath()
	strictPath := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(text))
	for _, spelling := range []string{
		text, path.Clean(text), quoted[1 : len(quoted)-1], asPath, strictPath, url.PathEscape(text), url.QueryEscape(text),
	} {
		secret := secretText{spelling, isWord || len(spelling) < minDistinct}
		if strings.Trim(spelling, ".") != "" && !slices.Contains(m.settings, secret) {
			m.settings = append(m.settings, secret)
		}
	}
}

var connectionField = regexp.MustCompile(`\b(?:host|hostaddr|user|password|dbname|service)\s*=\s*(?:'([^']*)'|([^\s&]+))`)

func partsOf(setting string) (parts []string) {
	if address, err := url.Parse(setting); err == nil && address.Host != "" {
		password, _ := address.User.Password()
		parts = []string{address.Host, address.Hostname(), address.User.Username(), password, address.Path, address.EscapedPath()}
	}
	for _, field := range connectionField.FindAllStringSubmatch(setting, -1) {
		parts = append(parts, field[1]+field[2])
	}
	for i := range parts {
		parts[i] = strings.Trim(parts[i], "/")
	}
	return parts
}

func (s secretText) takeOut(text string) string {
	if !s.isField {
		return strings.ReplaceAll(text, s.text, hiddenSetting)
	}
	between := strings.Split(text, s.text)
	var kept strings.Builder
	kept.WriteString(between[0])
	for i, after := range between[1:] {
		if before := between[i]; setsOff(before[max(len(before)-1, 0):], after[:min(len(after), 1)]) {
			kept.WriteString(hiddenSetting)
		} else {
			kept.WriteString(s.text)
		}
		kept.WriteString(after)
	}
	return kept.String()
}

var wordByte = regexp.MustCompile(`\w`)

func setsOff(before, after string) bool {
	return !wordByte.MatchString(before+after) && strings.ContainsAny(before+after, fieldMarks)
}
