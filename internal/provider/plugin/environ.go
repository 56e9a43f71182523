package plugin

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"loam/internal/addr"
)

// providerEnviron is the user's environment, since the programs that a provider starts inherit all of it.
// A provider that can start none also has its logs switched off: formatting them for nobody is most of its work.
func providerEnviron(environ []string, p addr.Provider, program string) []string {
	if slices.ContainsFunc(environ, asksForLogs) || mayStartPrograms(program) {
		return environ
	}
	environ = slices.Clone(environ)
	own := "PROVIDER_" + strings.ToUpper(strings.ReplaceAll(p.Type, "-", "_"))
	for _, logger := range []string{"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", own} {
		environ = append(environ, "TF_LOG_"+logger+"=off")
	}
	return environ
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

func getenv(environ []string, name string) string {
	for _, setting := range slices.Backward(environ) {
		if text, ok := strings.CutPrefix(setting, name+"="); ok {
			return text
		}
	}
	return ""
}
