package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/state"
)

func markdown(t *testing.T, f *plan.File) string {
	t.Helper()
	var page strings.Builder
	check(t, Markdown(&page, f, testSchemas()))
	if page.Len() > commentLimit {
		t.Errorf("the summary has %d bytes", page.Len())
	}
	return page.String()
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	expect(t, markdown(t, saved(t, samplePlan(), diag.Warnf("<b>@all", "%s\n\n# title", hostileKey)...)),
		"### Plan: 3 to add", "**Warning: \\<b\\>\\@&#8203;all**\n\n    </script>", "\n\n    # title\n",
		"**Destroy (1)**", "**Replace (2)**", "the new one is created first\n  - replaced because `subnet_id` is unknown",
		"- ```` aws_bucket.logs[\"</script>", "\n````diff\n", "\n-       id       = \"i-1\" -> null\n",
		"\n                - x\n", "\n!       parent ", "\n````\n")
}

func TestMarkdownFitsAComment(t *testing.T) {
	expect(t, markdown(t, saved(t, chainPlan(3000))), "**Replace (3000)**", " not listed\n", "</details>", "diffs did not fit")
}

func TestMarkdownCutsWhatMattersLast(t *testing.T) {
	p := chainPlan(3000)
	p.Errored, p.Refused = true, "-deny"
	long := strings.Repeat("é` ", 50_000)
	var warnings, repeated diag.List
	for i := range 3000 {
		p.Targets = append(p.Targets, link(i).Target().Selector())
		warnings = append(warnings, diag.Warnf(fmt.Sprint("Warning ", i), "%.900s", long)...)
		repeated = append(repeated, diag.Errorf("Same", "%.900s", long)...)
	}
	start := []string{"### Planning failed.", "refused by -deny", "targeting", "(cut short)", "### Plan: 3000 to add"}
	end := []string{"**Warning: Warning 0**", "more warnings did not fit", "**Replace (3000)**\n\n- `chain_link.n0`", " not listed"}

	few := slices.Concat(warnings, diag.Errorf("Huge", "%s", long), diag.Errorf("Last", "The remedy."))
	expect(t, markdown(t, saved(t, p, few...)), slices.Concat(start, []string{"Error: Huge", "Error: Last", "The remedy."}, end)...)
	many := slices.Concat(warnings, repeated, diag.Errorf("Last", "The remedy."))
	expect(t, markdown(t, saved(t, p, many...)),
		slices.Concat(start, []string{"Error: Same", "Error: Last", "The remedy.", "more errors did not fit"}, end)...)
}

func TestOlderFileShowsItsFailedChecks(t *testing.T) {
	p := chainPlan(1)
	p.Checks = []state.Check{{Objects: []state.CheckObject{
		{Addr: "check.fine", Status: state.CheckPass}, {Addr: "check.budget", Status: state.CheckFail, Failures: []string{"Over budget."}},
	}}}
	expect(t, markdown(t, &plan.File{Plan: p}),
		"A check failed**\n\n    check.budget: Over budget.\n\n**Warning: This plan file does not record")
}
