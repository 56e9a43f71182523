package view

import (
	"slices"
	"strings"
	"testing"

	"loam/internal/addr"
	"loam/internal/engine/plan"
)

func page(t *testing.T, p *plan.Plan) string {
	var text strings.Builder
	check(t, HTML(&text, p, testSchemas()))
	return text.String()
}

func TestPageHoldsNoSecretAndNoMarkupOfUsers(t *testing.T) {
	text := page(t, samplePlan())
	expect(t, text, "Content-Security-Policy", "aws_instance.web")
	if strings.Contains(text, "<img") {
		t.Error("a key became markup")
	}
}

func TestPageInChromium(t *testing.T) {
	const rows, heading = `$$(".row").map((row) => row.lastChild.data)`, `$("h2 code").textContent`
	b := startBrowser(t)
	url := b.open(page(t, samplePlan()))
	b.expect(`$$("#totals button").map((b) => b.textContent)`, "1Destroy,2Replace,1Update,1Create,1Deferred,1Output")
	b.expect(`[$$("svg a").length, $$("svg .edge").length]`, "3,2")

	// By keyboard, to a change and along its causes.
	b.press("j", "j")
	b.expect(heading, "aws_instance.web")
	b.expect(`$$("pre .ink-31").map((span) => span.textContent)`, "-,# forces replacement")
	b.eval(`$(".cause a").click()`)
	b.expect(heading, "aws_subnet.a")

	b.press("/")
	b.call("Input.insertText", Fields{"text": "LOGS </script>"})
	b.press("Enter")
	hostile := instance("aws_bucket.logs").At(addr.StringKey(hostileKey)).String()
	b.expect(rows, hostile)
	b.expect(heading, hostile)
	b.expect(`[document.images.length, document.scripts.length]`, "0,2")

	b.eval(`($("#search").value = "", $("#module").selectedIndex = 2, $("#module").onchange())`)
	b.expect(rows, "module.dns.aws_record.old,module.dns.aws_record.web")
	b.eval(`$("#totals .Update").click()`)
	b.expect(rows, "module.dns.aws_record.web")

	const background = `getComputedStyle(document.body).backgroundColor`
	b.expect(background, "rgb(247, 245, 241)")
	b.call("Emulation.setEmulatedMedia", Fields{"features": []Fields{{"name": "prefers-color-scheme", "value": "dark"}}})
	b.expect(background, "rgb(22, 24, 28)")
	if !slices.Equal(b.requests, []string{url}) {
		t.Errorf("the page asked for %q", b.requests)
	}

	// A big plan is quick because the document stays small.
	b.open(page(t, chainPlan(10_000)))
	b.press("End")
	b.expect(heading, "chain_link.n9999")
	b.expect(`[$("#count").textContent, $(".row[aria-selected=true]").lastChild.data, $$("*").length < 1000]`,
		"10000 of 10000 shown,chain_link.n9999,true")
	if len(b.problems) > 0 {
		t.Errorf("Chromium reports:\n%s", strings.Join(b.problems, "\n"))
	}
}
