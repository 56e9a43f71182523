package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loam/internal/state"
	"loam/internal/test/testenv"
)

func TestTerragrunt(t *testing.T) {
	terragrunt := testenv.Need(t, "terragrunt")
	loam, dir := isolate(t), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "terragrunt"))))
	runAll := func(args ...string) string {
		t.Helper()
		runAll := []string{"run", "--all", "--non-interactive", "--no-color", "--tf-path", loam, "--"}
		cmd := exec.CommandContext(t.Context(), terragrunt, append(runAll, args...)...)
		cmd.Dir = filepath.Join(dir, "units")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %s\n%s", args, err, out)
		}
		return string(out)
	}
	objects := func(unit string) int {
		data := must(os.ReadFile(filepath.Join(dir, "units", "state", unit+".tfstate")))(t)
		return len(must(state.Decode(data))(t).All())
	}

	contains(t, "plan", runAll("plan"), "service-in-mock")
	runAll("apply")
	same(t, "objects", []int{objects("network"), objects("service")}, []int{2, 2})
	contains(t, "output", runAll("output", "-json"), "service-in-network")
	same(t, "empty plans", strings.Count(runAll("plan", "-detailed-exitcode"), "No changes."), 2)
	runAll("destroy")
	same(t, "objects", []int{objects("network"), objects("service")}, []int{0, 0})
}
