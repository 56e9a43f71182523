package pg

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// parameters are a connection's settings, by libpq's names.
type parameters map[string]string

func (p parameters) set(name, value string) {
	if name == "database" { // pgx's spelling
		name = "dbname"
	}
	p[name] = value
}

// The two forms of a connection string, as libpq and pgx read them. pgx does not tell what a string sets.
var (
	urlForm    = regexp.MustCompile(`(?s)^postgres(?:ql)?://(?:([^@/:]*)(?::([^@/]*))?@)?([^/?]*)(?:/([^?]*))?(?:\?(.*))?$`)
	hostInURL  = regexp.MustCompile(`(?s)^(\[[^\]]*\]|[^:]*):?(.*)$`)
	keywordSet = regexp.MustCompile(`(?s)^\s*([^\s=]+)\s*=\s*(?:` +
		`'((?:\\.|[^\\'])*)'|` + // quoted,
		`((?:\\.|[^\s\\'])(?:\\.|[^\s\\])*)(?:\s|\\?$)|` + // bare,
		`\\?$)`) // or empty, which only the last can be
	escaped = regexp.MustCompile(`(?s)\\(.)`)
)

// parseConnString returns what the text sets. A URL's faults are left for pgx to find, and its hosts and ports are not split.
func parseConnString(text string) (given parameters, ok bool) {
	given = parameters{}
	if parts := urlForm.FindStringSubmatch(text); parts != nil {
		given.readURL(parts[1], parts[2], parts[3], parts[4], parts[5])
		return given, true
	}
	for strings.TrimSpace(text) != "" {
		pair := keywordSet.FindStringSubmatch(text)
		if pair == nil {
			return nil, false
		}
		if value := escaped.ReplaceAllString(pair[2]+pair[3], "$1"); pair[1] != "user" || value != "" {
			given.set(pair[1], value)
		}
		text = text[len(pair[0]):]
	}
	return given, true
}

func (p parameters) readURL(user, password, hosts, database, query string) {
	decode := func(text string) string {
		plain, _ := url.PathUnescape(strings.Trim(text, " "))
		return plain
	}
	host, port := hosts, hosts // a list sets both
	if !strings.Contains(hosts, ",") {
		parts := hostInURL.FindStringSubmatch(hosts)
		host, port = parts[1], parts[2]
	}
	for name, value := range map[string]string{"user": user, "password": password, "host": host, "port": port, "dbname": database} {
		if value != "" {
			p.set(name, decode(value))
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		switch name, value, found := strings.Cut(pair, "="); {
		case decode(name) == "ssl" && decode(value) == "true":
			p.set("sslmode", "require")
		case found:
			p.set(decode(name), decode(value))
		}
	}
}

// withParameters returns a connection string that sets what the text does, and then more, which wins.
func withParameters(text string, more parameters) string {
	if parts := urlForm.FindStringSubmatchIndex(text); parts != nil {
		if hasQuery := parts[10] >= 0; !hasQuery {
			text += "?"
		} else if parts[10] < len(text) && !strings.HasSuffix(text, "&") {
			text += "&"
		}
		query := url.Values{}
		for name, value := range more {
			query.Set(name, value)
		}
		return text + strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	all, _ := parseConnString(text) // the caller has parsed it
	maps.Copy(all, more)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pairs = append(pairs, fmt.Sprintf("%s='%s'", name, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(all[name])))
	}
	return strings.Join(pairs, " ")
}
