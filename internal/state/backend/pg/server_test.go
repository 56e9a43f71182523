//go:build unix

package pg

import (
	"encoding/pem"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"loam/internal/host"
	"loam/internal/test/backendtest"
)

func describe(c *pgx.ConnConfig, err error) string {
	if err != nil {
		return "refused"
	}
	text := fmt.Sprintln(c.Host, c.Port, c.Database, c.User, c.Password, c.ConnectTimeout, c.RuntimeParams, c.ChannelBinding)
	if c.TLSConfig != nil {
		text += fmt.Sprintln(c.TLSConfig.InsecureSkipVerify, c.TLSConfig.RootCAs != nil)
	}
	for _, next := range c.Fallbacks {
		text += fmt.Sprintln(next.Host, next.Port, next.TLSConfig != nil)
	}
	return text
}

func pgHome(t *testing.T) string {
	t.Setenv("SSL_CERT_FILE", "") // as on the host
	t.Setenv("SSL_CERT_DIR", "")
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return backendtest.Folder(t, map[string]string{
		".pgpass":          "*:*:*:*:home\n",
		"pass":             "*:*:*:*:relative\n",
		".pg_service.conf": "[s]\nhost=service\ndbname=served\npassfile=pass\n",
		"services":         "[s]\nport=7\nuser=served\nsslrootcert=ca.pem\n",
		"ca.pem":           string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
	})
}

// pgx, with the host's folder and environment given to the process, decides what is right. Nothing is dialled.
func TestAHostGetsWhatPgxGivesAProcess(t *testing.T) {
	home, random := pgHome(t), rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	keyword := func() string {
		return pick("", "host=a ", "port = 5 ", `password='a \' b' `, `password=a\ b'c `, "password=", `user=u\`, "user='' ", "dbname=d ",
			"database=e\t", "service=s ", "sslrootcert=ca.pem ", "passfile='pass'", "sslmode=disable ",
			"a= 'b=", "search_path=x ", "stray ")
	}
	parameter := func() string {
		return pick("", "host=q&", "password=a+b%20c&", "service=s&", "servicefile=services&", "ssl=true&", "sslrootcert=ca.pem&",
			"dbname=q", "user=&", "passfile=pass", "%68ost=h&", "port=%&")
	}
	accepted := 0
	for range 400 {
		text := keyword() + keyword() + keyword()
		if random.IntN(2) == 0 {
			text = pick("postgres://", "postgresql://") + pick("", "u@", "u:p%40@", ":p@", "u:@") +
				pick("", "h", "h:5", ":5", "[::1]", "[::1]:5", "a,b", "a:1,b") + pick("", "/", "/d") + pick("", "?"+parameter()+parameter())
		}
		env := []string{"HOME=" + home}
		for _, pair := range []string{"PGHOST=env", "PGPORT=9", "PGUSER=env", "PGPASSWORD=e'n v&+", "PGDATABASE=env", "PGSERVICE=s",
			"PGSERVICEFILE=services", "PGPASSFILE=pass", "PGSSLMODE=verify-full", "PGTZ=UTC", "PGOPTIONS=-c a=b", "PGCONNECT_TIMEOUT=3"} {
			if random.IntN(3) == 0 {
				env = append(env, pair)
			}
		}
		t.Run("", func(t *testing.T) {
			for name := range maps.Values(variables()) {
				t.Setenv(name, "")
			}
			t.Setenv("PGSSLCERTMODE", "allow") // to pgx an empty one is wrong
			env = append(env, "PGSSLCERTMODE=allow")
			for _, pair := range env {
				name, _, _ := strings.Cut(pair, "=")
				t.Setenv(name, backendtest.Poisoned)
			}
			ours := describe(parseServer(host.New(home, env), text))
			t.Chdir(home)
			for _, pair := range env {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			if theirs := describe(pgx.ParseConfig(text)); ours != theirs {
				t.Errorf("%q with %q\ngot: %s\npgx: %s", text, env[1:], ours, theirs)
			} else if ours != "refused" {
				accepted++
			}
		})
	}
	if accepted < 200 {
		t.Errorf("only %d strings were valid", accepted)
	}
}

func TestAVariableThatOnlyTheProcessHasIsRefused(t *testing.T) {
	home := pgHome(t)
	h := host.New(home, []string{"HOME=" + home})
	for _, name := range slices.Sorted(maps.Values(variables())) {
		t.Run(name, func(t *testing.T) {
			clean := describe(parseServer(h, "host=h"))
			t.Setenv(name, backendtest.Secret)
			if got, err := parseServer(h, "host=h"); err != nil {
				backendtest.Explains(t, err, name)
			} else if describe(got, nil) != clean {
				t.Errorf("got %s, want %s", describe(got, nil), clean)
			}
		})
	}
}
