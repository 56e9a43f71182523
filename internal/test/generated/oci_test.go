package generated

import (
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"loam/internal/test/registrytest"
)

const plansFromOCI = "plans made again with modules from an OCI registry"

var (
	localSource   = regexp.MustCompile(`(?m)^(\s*source += ")\./`)
	packageFolder = regexp.MustCompile(`\.terraform/modules/[^/]+/`)
)

// checkOCI plans again, at one step in seven, in a folder that has only the root's files and finds its modules in a registry.
// But for their sources and folders, the plan must be the same.
func (s *step) checkOCI() {
	if !*useExpect || runtime.GOOS != "linux" || s.turn(7) != 3 { // elsewhere Go does not read SSL_CERT_FILE
		return
	}
	server := registrytest.Start(s.loam.t)
	defer server.Close()
	address, root := "oci://"+server.Host+"/modules//", maps.Clone(s.Files)
	maps.DeleteFunc(root, func(name, _ string) bool { return strings.Contains(name, "/") })
	if len(root) == len(s.Files) {
		return
	}
	for name, content := range root {
		root[name] = localSource.ReplaceAllString(content, "${1}"+address)
	}
	server.MockOCI().Module("modules", "latest", s.Files)
	x := &tool{t: s.loam.t, program: s.loam.program, dir: s.loam.t.TempDir(), sealing: s.loam.sealing}
	x.lay(root)
	x.store(s.loam.stored())

	s.counts.add(plansFromOCI)
	law := []string{"law for OCI"}
	planned := x.run(s, append(slices.Clone(s.Command), "-out="+planFile), "SSL_CERT_FILE="+server.CertFile)
	if s.checkPrinted(s.Command, planned); planned.failed() {
		s.found = append(s.found, difference{s, law, planned.stderr, "no error"})
		return
	}
	shown := x.run(s, []string{"show", "-json", planFile})
	shown.stdout = packageFolder.ReplaceAllString(strings.ReplaceAll(shown.stdout, address, "./"), "")
	s.found = append(s.found, differences(s, law, planOf(s.loam.t, shown), s.gotPlan)...)
}
