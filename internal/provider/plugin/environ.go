package plugin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"loam/internal/addr"
	"loam/internal/host"
)

// providerHost keeps the user's environment, since the programs that a provider starts inherit all of it.
// A provider that can start none also has its logs switched off: formatting them for nobody is most of its work.
func providerHost(h host.Host, p addr.Provider, pkg Package, cacheDir string) host.Host {
	if slices.ContainsFunc(h.Environ(), asksForLogs) || pkg.mayStartPrograms(cacheDir) {
		return h
	}
	own := "PROVIDER_" + strings.ToUpper(strings.ReplaceAll(p.Type, "-", "_"))
	for _, logger := range []string{"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", own} {
		h = h.With("TF_LOG_"+logger, "off")
	}
	return h
}

// mayStartPrograms keeps its answer beside the schemas, by the package's hash: the search takes longer than the provider's start.
func (pkg Package) mayStartPrograms(cacheDir string) bool {
	if cacheDir == "" || pkg.Hash == "" {
		return linksStarter(pkg.Path)
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "may start programs %q %q", pkg.Hash, filepath.Base(pkg.Path)))
	note := filepath.Join(cacheDir, fmt.Sprintf("%x.starts", digest))
	text, _ := os.ReadFile(note)
	if may, err := strconv.ParseBool(string(text)); err == nil {
		return may
	}
	may := linksStarter(pkg.Path)
	if os.MkdirAll(cacheDir, 0o700) == nil {
		_ = os.WriteFile(note, strconv.AppendBool(nil, may), 0o600) // a read-only cache only costs time
	}
	return may
}

// linksStarter is false only for a Go program whose table of function names lacks each function that starts one:
// Go's linker leaves out what nothing calls. A large program would take too long to search.
func linksStarter(path string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() > 64<<20 {
		return true
	}
	program, _ := os.ReadFile(path) // what cannot be read is no Go program
	links := func(function string) bool { return bytes.Contains(program, []byte(function+"\x00")) }
	return !links("runtime.main") || slices.ContainsFunc([]string{"syscall.forkExec", "syscall.Exec", "syscall.StartProcess"}, links)
}

func asksForLogs(setting string) bool {
	name, level, _ := strings.Cut(setting, "=")
	return strings.HasPrefix(name, "TF_LOG") && name != "TF_LOG_PATH" && level != "" && !strings.EqualFold(level, "off")
}
