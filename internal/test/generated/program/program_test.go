package program_test

import (
	"reflect"
	"strings"
	"testing"

	"loam/internal/test/generated/program"
)

func TestScriptsFollowFromTheirSeedsAndReadBack(t *testing.T) {
	for seed := range uint64(10) {
		script := program.Generate(seed)
		if again := program.Generate(seed); !reflect.DeepEqual(script, again) {
			t.Fatalf("seed %d gives two scripts:\n%s\n%s", seed, script, again)
		}
		if read, err := program.Parse([]byte(script.String())); err != nil || !reflect.DeepEqual(read, script) {
			t.Fatalf("seed %d reads back with error %v as:\n%s", seed, err, read)
		}
	}
}

// A feature that the generator stops writing would otherwise go untested in silence.
func TestProgramsUseTheLanguage(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(150) {
		all.WriteString(strings.Join(strings.Fields(program.Generate(seed).String()), " "))
	}
	for _, feature := range []string{
		"count =", "for_each =", "enabled =", "alias =", "providers =", "configuration_aliases", "provider_meta", "depends_on = [module.",
		"depends_on = [local.", "depends_on = [var.", "create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by",
		"precondition", "postcondition", "validation", "action_trigger", "moved {", "removed {", "import {", `check "`, `dynamic "`,
		`data "old_`, `data "sim_`, `ephemeral "`, "sensitive = true", "ephemeral = true", "key_wo", "provisioner",
		"-target=", "-exclude=", "-replace=", "-destroy", "-refresh-only", "-refresh=false", "state mv", "state rm", " taint ",
		"outside drift", "outside vanish", "outside fail-create", "outside fail-delete",
	} {
		if !strings.Contains(all.String(), feature) {
			t.Errorf("no program has %q", feature)
		}
	}
}

func TestShrinkKeepsOnlyWhatFails(t *testing.T) {
	fails := func(s program.Script) bool { return strings.Contains(s.String(), "ignore_changes") }
	shrunk := 0
	for seed := uint64(0); shrunk < 2; seed++ {
		script := program.Generate(seed)
		if !fails(script) {
			continue
		}
		shrunk++
		small := program.Shrink(script, fails)
		if lines := strings.Count(small.String(), "\n"); !fails(small) || len(small.Steps) != 1 || lines > 40 {
			t.Errorf("seed %d shrinks to %d lines:\n%s", seed, lines, small)
		}
	}
}
