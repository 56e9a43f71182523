package generated

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"loam/internal/test/backendtest/servers"
	"loam/internal/test/backendtest/tfe"
)

const stepsInWorkspaces = "steps taken again in a workspace of HCP Terraform"

const remoteBlock = `terraform {
  backend "remote" {
    hostname     = "` + tfe.Host + `"
    organization = "org"
    workspaces { name = "app" }
  }
}`

// checkInWorkspace migrates a copy of the root to the service, which is strict about serials, lineages and locks, and takes the step
// again there. That must end in the same state.
func (s *step) checkInWorkspace() {
	// A build without -expect has no such backend, and only Linux takes its certificates from SSL_CERT_FILE.
	if !*useExpect || runtime.GOOS != "linux" || s.turn(29) != 0 || s.got.failed() || s.diverged || s.loam.state() == nil {
		return
	}
	t := s.loam.t
	x, env := &tool{t: t, program: s.loam.program, dir: filepath.Join(t.TempDir(), "copy")}, servers.TFE(t, tfe.New(tfe.Options{}))
	x.lay(s.Files)
	x.write("remote.tf", []byte(remoteBlock))
	x.setState(s.beforeBytes)
	commands := [][]string{{"init", "-force-copy"}, s.Command}
	if s.Command[0] == "plan" {
		commands = [][]string{commands[0], append(slices.Clone(s.Command), "-out="+planFile), {"apply", planFile}}
	}
	law := []string{"law for backends"}
	for _, command := range commands {
		r := x.run(s, command, env...)
		if s.checkPrinted(command, r); r.failed() {
			s.found = append(s.found, difference{s, append(law, command[0]), r.stderr, "no error"})
			return
		}
	}
	s.counts.add(stepsInWorkspaces)
	check(t, os.RemoveAll(filepath.Join(x.dir, ".terraform", "journal"))) // the service must have it all
	s.found = append(s.found, differences(s, law, stateOf(t, []byte(x.run(s, []string{"state", "pull"}, env...).stdout)), s.gotState)...)
}
