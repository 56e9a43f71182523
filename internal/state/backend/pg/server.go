package pg

import (
	"crypto/tls"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/jackc/pgservicefile"
	"github.com/jackc/pgx/v5"

	"loam/internal/host"
	"loam/internal/state/backend/network"
	"loam/internal/state/backend/settings"
)

// errConnString stands for pgx's errors, whose text can hold the password.
var errConnString = errors.New("conn_str (or PG_CONN_STR and the PG variables) is not valid, or names a file that cannot be read. " +
	"Write it as postgres://user:password@host:port/database, with special characters percent-encoded")

// variables maps each parameter to the variable that pgx would read for it.
func variables() map[string]string {
	return map[string]string{
		"host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER", "password": "PGPASSWORD", "passfile": "PGPASSFILE",
		"service": "PGSERVICE", "servicefile": "PGSERVICEFILE", "application_name": "PGAPPNAME", "connect_timeout": "PGCONNECT_TIMEOUT",
		"sslmode": "PGSSLMODE", "sslkey": "PGSSLKEY", "sslcert": "PGSSLCERT", "sslcertmode": "PGSSLCERTMODE", "sslsni": "PGSSLSNI",
		"sslrootcert": "PGSSLROOTCERT", "sslpassword": "PGSSLPASSWORD", "sslnegotiation": "PGSSLNEGOTIATION",
		"target_session_attrs": "PGTARGETSESSIONATTRS", "timezone": "PGTZ", "options": "PGOPTIONS",
		"min_protocol_version": "PGMINPROTOCOLVERSION", "max_protocol_version": "PGMAXPROTOCOLVERSION",
		"channel_binding": "PGCHANNELBINDING", "require_auth": "PGREQUIREAUTH",
	}
}

// parseServer is pgx.ParseConfig for a host. pgx fills a string's gaps from the process, so the host's values fill them first.
func parseServer(h host.Host, connString string) (*pgx.ConnConfig, error) {
	given, ok := parseConnString(connString)
	if !ok {
		return nil, errConnString
	}
	all, err := layered(h, given)
	if err != nil {
		return nil, errConnString
	}
	for _, name := range slices.Sorted(maps.Keys(variables())) {
		if _, set := all[name]; set {
			continue
		}
		if err := settings.SameAsProcess(h, "the PostgreSQL driver", variables()[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"passfile", "servicefile", "sslcert", "sslkey", "sslrootcert"} {
		if name != "sslrootcert" || all[name] != "system" {
			all[name] = h.Path(all[name])
		}
	}
	maps.DeleteFunc(all, func(name, value string) bool {
		own, set := given[name]
		return set && own == value
	})
	server, err := pgx.ParseConfig(withParameters(connString, all))
	if err != nil {
		return nil, errConnString
	}
	trustHost(h, server, all["sslrootcert"] == "system" || given["sslrootcert"] == "system")
	return server, nil
}

// layered gives the parameters in libpq's order: the string's, then its service's, the variables', and the files in the home.
func layered(h host.Host, given parameters) (parameters, error) {
	all := filesInHome(h)
	for name, variable := range variables() {
		if value := h.Getenv(variable); value != "" {
			all[name] = value
		}
	}
	maps.Copy(all, given)
	name, found := all["service"]
	if !found {
		return all, nil
	}
	path := all["servicefile"]
	file, err := pgservicefile.ReadServicefile(h.Path(path))
	if err != nil {
		return nil, err
	}
	service, err := file.GetService(name)
	if err != nil {
		return nil, err
	}
	for name, value := range service.Settings {
		all.set(name, value)
	}
	all["service"], all["servicefile"] = name, path // a service cannot name another
	maps.Copy(all, given)
	return all, nil
}

// filesInHome names even a file that is missing, by "", so that pgx does not look in the process's home.
func filesInHome(h host.Host) parameters {
	found := parameters{"passfile": settings.Path(h, "~/.pgpass"), "servicefile": settings.Path(h, "~/.pg_service.conf")}
	folder := settings.Path(h, "~/.postgresql")
	existing := func(name string) string {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			return ""
		}
		return filepath.Join(folder, name)
	}
	if runtime.GOOS == "windows" {
		folder = h.Abs(filepath.Join(h.Getenv("APPDATA"), "postgresql"))
		found["passfile"] = filepath.Join(folder, "pgpass.conf")
		if path := existing(".pg_service.conf"); path != "" {
			found["servicefile"] = path
		}
	}
	certificate, key := existing("postgresql.crt"), existing("postgresql.key")
	if certificate == "" || key == "" {
		certificate, key = "", ""
	}
	found["sslcert"], found["sslkey"], found["sslrootcert"] = certificate, key, existing("root.crt")
	return found
}

// trustHost puts the host's authorities where pgx has left the system's.
func trustHost(h host.Host, server *pgx.ConnConfig, system bool) {
	attempts := []*tls.Config{server.TLSConfig}
	for _, fallback := range server.Fallbacks {
		attempts = append(attempts, fallback.TLSConfig)
	}
	for _, security := range attempts {
		if security != nil && (security.RootCAs == nil || system) {
			security.RootCAs = network.Roots(h)
		}
	}
}
