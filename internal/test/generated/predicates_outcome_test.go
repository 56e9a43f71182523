package generated

import (
	"regexp"
	"slices"
	"strings"
)

// These narrow the deliberate differences in errors, warnings and providers' calls.

// refusal holds where the reference fails, and each of its errors starts with one of the summaries.
func refusal(summaries ...string) func(difference) bool {
	return func(d difference) bool {
		errors := d.step.want.summaries("Error")
		return len(errors) > 0 && !slices.ContainsFunc(errors, func(said string) bool {
			return !slices.ContainsFunc(summaries, func(summary string) bool { return strings.HasPrefix(said, summary) })
		})
	}
}

// ownRefusal holds where Loam alone fails, with this one error.
func ownRefusal(summary string) func(difference) bool {
	return func(d difference) bool {
		return !d.step.want.failed() && slices.Equal(d.step.got.summaries("Error"), []string{summary})
	}
}

func bothFail(d difference) bool { return d.step.got.failed() && d.step.want.failed() }

// warns holds where Loam gives the warning.
func warns(summary string) func(difference) bool {
	return func(d difference) bool { return slices.Contains(d.step.got.summaries("Warning"), summary) }
}

// skipped tells that Loam made a call less often than the reference, and said that it skipped changes.
func skipped(d difference) bool {
	got, _ := d.got.(int)
	want, _ := d.want.(int)
	return got < want && warns("Planned changes were skipped")(d)
}

func peerCrashed(d difference) bool { return strings.Contains(d.step.want.stderr, " CRASH !!!") }

func refusesModuleInput(d difference) bool {
	return strings.Contains(d.step.want.stderr, `, in module "`)
}

// failsInModule tells that an object in a module's instance failed.
func failsInModule(d difference) bool {
	return regexp.MustCompile(`(with |"address":")module\.\S*\]\.`).MatchString(d.step.got.printed())
}

// argumentLost tells that the tools make the same delete, but for one argument that the reference leaves empty.
func argumentLost(name string) func(difference) bool {
	argument := regexp.MustCompile(" " + name + `=\S*`)
	emptied := func(call string) string { return argument.ReplaceAllString(call, " "+name+"=") }
	return func(d difference) bool {
		lost := emptied(d.path[1])
		isLost := func(call string) bool { return call == lost }
		isAlike := func(call string) bool { return emptied(call) == lost }
		got, want := d.step.got.calls, d.step.want.calls
		return countOf(got, isLost) < countOf(want, isLost) && countOf(got, isAlike) == countOf(want, isAlike)
	}
}

func countOf(calls []string, counts func(string) bool) (n int) {
	for _, call := range calls {
		if counts(call) {
			n++
		}
	}
	return n
}

// peerPlannedIt tells that the reference showed a change of the object that a call names.
func peerPlannedIt(d difference) bool {
	name, _, _ := strings.Cut(strings.Fields(d.path[1])[1], "@")
	return d.step.peerShowed(name)
}

func (s *step) peerShowed(name string) bool {
	shown := encode(at(s.wantPlan, "resource_changes")) + s.want.stdout
	return strings.Contains(shown, `"`+name+`"`) || strings.Contains(shown, `"`+name+`@`)
}
