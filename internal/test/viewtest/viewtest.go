// Package viewtest holds the forms of a saved plan to its JSON, and to each other.
package viewtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type jsonChange struct {
	Address, Mode, Deposed string
	Previous               string `json:"previous_address"`
	Change                 struct {
		Actions   []string
		Importing json.RawMessage
	}
}

func (c jsonChange) moved() bool { return c.Previous != "" && c.Previous != c.Address }

type jsonPlan struct {
	Changes  []jsonChange `json:"resource_changes"`
	Deferred []struct {
		Change jsonChange `json:"resource_change"`
	} `json:"deferred_changes"`
	Invocations []struct{}                            `json:"action_invocations"`
	Outputs     map[string]struct{ Actions []string } `json:"output_changes"`
	Checks      []struct {
		Instances []struct{ Problems []struct{ Message string } }
	}
	Complete, Errored bool
}

// item is a row of the page.
type item struct {
	Categories, Notes []string
	Address, Message  string
}

var (
	pageData   = regexp.MustCompile(`(?s)<header>(.*)</header>.*<script id="plan" type="application/json">(.*?)</script>`)
	tag        = regexp.MustCompile(`<[^>]*>`)
	totalsLine = regexp.MustCompile(`Plan: (\d+ to import, )?\d+ to add, \d+ to change, \d+ to destroy\.( Actions: \d+ to invoke\.)?`)
	title      = regexp.MustCompile(`(?m)^(Warning|Error): .*`)
	drift      = regexp.MustCompile(`(?m)^  # (.*) has (changed|been deleted)$`)
	listTitle  = regexp.MustCompile(`(?m)^\*\*(\w+) \((\d+)\)\*\*(?:, and (\d+) more .*)?$`)
	secretKey  = regexp.MustCompile(`(?i)canary`)
)

// plain undoes escapes and wrapping.
func plain(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer(`\`, "", "&#8203;", "").Replace(text)), " ")
}

// Disagreements returns what some form lacks or gets wrong. Show returns what `show -no-color FLAGS PLAN` prints,
// for a plan that is small enough for its Markdown to be whole.
func Disagreements(show func(flags ...string) string) (found []string) {
	var document jsonPlan
	var items []item
	text, markdown, page := show(), show("-markdown"), pageData.FindStringSubmatch(show("-html"))
	if json.Unmarshal([]byte(show("-json")), &document) != nil || page == nil || json.Unmarshal([]byte(page[2]), &items) != nil {
		return []string{"the JSON or the page cannot be read"}
	}
	pageText, filters, lists := html.UnescapeString(tag.ReplaceAllString(page[1], "")), map[string]int{}, map[string]int{}
	for _, i := range items {
		pageText += fmt.Sprintf("\n%s: %s %s %s", i.Categories[0], i.Address, i.Notes, i.Message)
		lists[i.Categories[0]]++
		for _, category := range i.Categories {
			filters[category]++
		}
	}
	fail := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }

	counts, contents := document.contents()
	for _, match := range title.FindAllStringSubmatch(text, -1) {
		counts[match[1]]++
		contents = append(contents, match[0])
	}
	for _, match := range drift.FindAllStringSubmatch(text, -1) {
		contents = append(contents, match[1])
	}
	if delete(filters, "Drift"); !maps.Equal(filters, counts) { // the JSON also has the drift that bears on nothing
		fail("the page's filters count %v, not %v", filters, counts)
	}
	for _, match := range listTitle.FindAllStringSubmatch(markdown, -1) {
		own, all := lists[match[1]], max(lists[match[1]], filters[match[1]])
		if fmt.Sprint(own) != match[2] || fmt.Sprint(all-own) != cmp.Or(match[3], "0") {
			fail("the Markdown has %s, and the page %d of %d", match[0], own, all)
		}
	}
	totals := fmt.Sprintf("%d to add, %d to change, %d to destroy.", counts["Create"], counts["Update"], counts["Destroy"])
	if counts["Import"] > 0 {
		totals = fmt.Sprintf("%d to import, %s", counts["Import"], totals)
	}
	if counts["Invoke"] > 0 {
		totals += fmt.Sprintf(" Actions: %d to invoke.", counts["Invoke"])
	}
	for form, shown := range map[string]string{"text": text, "-concise": show("-concise"), "-markdown": markdown, "-html": pageText} {
		shown = strings.TrimPrefix(plain(shown), "### ")
		if got := totalsLine.FindString(shown); got != "Plan: "+totals && (got != "" || totals != "0 to add, 0 to change, 0 to destroy.") {
			fail("%s says %q, and the JSON %q", form, got, totals)
		}
		isFailed, isWhole := strings.HasPrefix(shown, "Planning failed."), !strings.Contains(shown, "This plan is incomplete")
		isHonest := isWhole == document.Complete && (isWhole || strings.HasPrefix(shown, "This plan "))
		if isFailed != document.Errored || !isFailed && !isHonest {
			fail("%s starts with %.60q, and the JSON has errored %t, complete %t", form, shown, document.Errored, document.Complete)
		}
		for _, part := range contents {
			if !strings.Contains(shown, plain(part)) && !secretKey.MatchString(part) {
				fail("%s lacks %q", form, part)
			}
		}
	}
	return found
}

// contents returns how many there are of each kind, and the texts that each form must hold.
func (p jsonPlan) contents() (counts map[string]int, texts []string) {
	counts = map[string]int{}
	add := func(applies bool, kind string, parts ...string) {
		if applies {
			counts[kind]++
			texts = append(texts, parts...)
		}
	}
	for _, c := range p.Changes {
		kinds := map[string]string{"create": "Create", "update": "Update", "delete": "Destroy", "forget": "Forget", "read": "Read"}
		for _, action := range c.Change.Actions {
			add(action != "no-op", kinds[action], c.Address, c.Deposed)
		}
		add(len(c.Change.Actions) == 2, "Replace")
		add(c.Change.Importing != nil, "Import", c.Address)
		add(c.moved(), "Move", c.Address, c.Previous)
	}
	for _, d := range p.Deferred {
		add(true, "Deferred", d.Change.Address)
		add(d.Change.moved(), "Move", d.Change.Previous)
	}
	for range p.Invocations {
		add(true, "Invoke")
	}
	for name, o := range p.Outputs {
		add(!slices.Contains(o.Actions, "no-op"), "Output", name)
	}
	for _, check := range p.Checks {
		for _, instance := range check.Instances {
			for _, problem := range instance.Problems {
				texts = append(texts, problem.Message)
			}
		}
	}
	return counts, texts
}
