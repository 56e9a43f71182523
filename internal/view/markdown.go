package view

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/view/explain"
	"loam/internal/view/style"
)

// GitHub refuses a comment of more than 65,536 characters. These limits, in bytes, leave a bot room for its own words.
const (
	commentLimit = 60_000
	listLimit    = 30_000
)

var (
	markdownSyntax = regexp.MustCompile("[\\\\`*\\[\\]<>&|~#@!$]|\\b_|_\\b")
	backticks      = regexp.MustCompile("`+")
	inkCode        = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// A symbol is told from users' text by its colour, which that text cannot hold.
	inkedSymbol = regexp.MustCompile("(?m)^( +)\x1b\\[3[123]m([-+~])\x1b\\[0m ")
)

// Markdown writes a summary of the plan that fits a comment on a pull request: the most harmful changes first, then their diffs.
func Markdown(out io.Writer, p *plan.Plan, schemas schema.Set) error {
	var page strings.Builder
	p = p.Masked(&addr.Mask{})
	printer := newPlanPrinter(&page, p, schemas, style.Style{Color: true})
	switch {
	case p.Errored:
		page.WriteString("### Planning failed\n\nThis plan is partial, and cannot be applied.\n")
	case p.HasChanges():
		page.WriteString("### Plan: " + planSummary(p.Changes.Totals()) + "\n")
	default:
		page.WriteString("### No changes.\n")
	}
	entries := printer.entries()
	writeList(&page, entries)
	writeDiffs(&page, entries)
	_, err := io.WriteString(out, page.String())
	return err
}

func writeList(page *strings.Builder, entries []entry) {
	counts := map[category]int{}
	for _, e := range entries {
		counts[e.category]++
	}
	listed := 0
	for i, e := range entries {
		if i == 0 || e.category != entries[i-1].category {
			fmt.Fprintf(page, "\n**%s (%d)**\n\n", e.category, counts[e.category])
			listed = 0
		}
		if listed < 0 {
			continue
		}
		if item := listItem(e); page.Len()+len(item) <= listLimit {
			page.WriteString(item)
			listed++
		} else {
			fmt.Fprintf(page, "- %d not listed\n", counts[e.category]-listed)
			listed = -1
		}
	}
}

func listItem(e entry) string {
	item := "- " + codeSpan(e.address)
	if len(e.gist) > 0 {
		item += ": " + escapeMarkdown(strings.Join(e.gist, "; "))
	}
	for _, sentence := range e.causes {
		item += "\n  - " + markdownSentence(sentence)
	}
	return item + "\n"
}

func markdownSentence(sentence explain.Sentence) string {
	text := ""
	for _, part := range sentence {
		if part.Code {
			text += codeSpan(part.Text)
		} else {
			text += escapeMarkdown(part.Text)
		}
	}
	return text
}

// escapeMarkdown also parts an @ from what follows, since a forge finds mentions after it has undone escapes.
func escapeMarkdown(text string) string {
	return strings.ReplaceAll(markdownSyntax.ReplaceAllString(style.Line(text), `\$0`), "@", "@&#8203;")
}

// fence returns more backticks than the text has in a row.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func codeSpan(text string) string {
	ticks := fence(text, 1)
	text = style.Line(text)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func writeDiffs(page *strings.Builder, entries []entry) {
	const frame = 200 // bytes around the diffs
	var diffs strings.Builder
	left := 0
	for _, e := range entries {
		if e.body == nil {
			continue
		}
		if left == 0 {
			text := "# " + e.address + " " + e.predicate + "\n" + highlighted(e.body()) + "\n"
			if page.Len()+diffs.Len()+len(text)+2*len(fence(text, 3))+frame <= commentLimit {
				diffs.WriteString(text)
				continue
			}
		}
		left++
	}
	if diffs.Len() > 0 {
		ticks := fence(diffs.String(), 3)
		fmt.Fprintf(page, "\n<details><summary>Diffs</summary>\n\n%sdiff\n%s\n%s\n\n</details>\n",
			ticks, strings.TrimRight(diffs.String(), "\n"), ticks)
	}
	if left > 0 {
		fmt.Fprintf(page, "\n%s did not fit. `loam show` prints the whole plan.\n", style.Count(left, "diff"))
	}
}

// highlighted moves each symbol to the first column, where a forge colours it.
func highlighted(inked string) string {
	moved := inkedSymbol.ReplaceAllString(inked, "$2$1 ")
	return inkCode.ReplaceAllString(strings.ReplaceAll("\n"+moved, "\n~", "\n!")[1:], "")
}
