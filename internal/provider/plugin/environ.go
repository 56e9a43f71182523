package plugin

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/host"
)

// providerHost keeps the user's environment, since the programs that a provider starts inherit all of it.
// A provider that can start none also has its logs switched off: formatting them for nobody is most of its work.
func providerHost(h host.Host, p addr.Provider, program string) host.Host {
	if slices.ContainsFunc(h.Environ(), asksForLogs) || mayStartPrograms(program) {
		return h
	}
	own := "PROVIDER_" + strings.ToUpper(strings.ReplaceAll(p.Type, "-", "_"))
	for _, logger := range []string{"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", own} {
		h = h.With("TF_LOG_"+logger, "off")
	}
	return h
}

// mayStartPrograms is false only for a Go program whose table of function names lacks each function that starts one:
// Go's linker leaves out what nothing calls. A large program would take too long to search.
func mayStartPrograms(path string) bool {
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
