package view

import (
	"io"
	"strings"
	"testing"

	"loam/internal/engine/plan"
	"loam/internal/view/jsonview"
)

func shown(t *testing.T, p *plan.Plan, options Options) string {
	t.Helper()
	var text strings.Builder
	check(t, ShowPlan(&text, p, testSchemas(), options))
	return text.String()
}

func TestPlanTellsCausesAndDeferrals(t *testing.T) {
	expect(t, shown(t, samplePlan(), Options{}),
		"  # aws_instance.web must be replaced\n"+
			"  # (replaced because `subnet_id` is unknown, because `aws_subnet.a` is replaced, "+
			"because its `cidr_block` changed (network.tf:12))\n"+
			`+/- resource "aws_instance" "web" {`,
		"  # (create_before_destroy is inherited from `aws_instance.web`)\n",
		"  # (updated because `records` is unknown, because `aws_instance.web` is replaced, because its `subnet_id` is unknown, "+
			"because `aws_subnet.a` is replaced, because its `cidr_block` changed (network.tf:12))\n",
		"  # aws_eip.n[*] is deferred\n  # (because its instances are not known yet: it waits on aws_instance.web.id)\n",
		"Plan: 3 to add, 1 to change, 3 to destroy.\n",
		"  + copy = (sensitive value)\n")
}

func TestLongChainSkipsToItsRoot(t *testing.T) {
	expect(t, shown(t, chainPlan(10), Options{}), "  # chain_link.n9 must be replaced\n"+
		"  # (replaced because `parent` is unknown, because `chain_link.n8` is replaced, "+
		"because its `parent` is unknown, because `chain_link.n7` is replaced, "+
		"and 7 steps further back because `chain_link.n0` is replaced, because its `parent` changed (network.tf:12))\n")
}

func TestCausesThatLoopEnd(t *testing.T) {
	changes := &plan.Changes{}
	changes.Add(change(link(0), plan.Update, unknownFrom(link(1), "a")))
	changes.Add(change(link(1), plan.Update, unknownFrom(link(0), "b")))
	changes.Close()
	expect(t, shown(t, &plan.Plan{Changes: changes}, Options{}), "2 to change")
	expect(t, why(t, &plan.Plan{Changes: changes}, "chain_link.n0"), "(see above)")
}

func TestConcisePutsDestroysFirst(t *testing.T) {
	text := shown(t, samplePlan(), Options{Concise: true})
	expect(t, text, "module.dns\n  - module.dns.aws_record.old\n  ~ module.dns.aws_record.web  # parent; updated because",
		"\nRoot module\n+/- aws_instance.web  # replaced because", "\n  + aws_bucket.logs[", "Plan: 3 to add", "  + copy\n")
	if strings.Contains(text, "aws_bucket.same") {
		t.Errorf("an unchanged object is listed:\n%s", text)
	}
}

func why(t *testing.T, p *plan.Plan, address string) string {
	t.Helper()
	var text strings.Builder
	if diags := Why(&text, p, instance(address).Target(), Options{}); len(diags) > 0 {
		return diags[0].Detail
	}
	return text.String()
}

func TestWhy(t *testing.T) {
	for address, want := range map[string]string{
		"aws_instance.web": "aws_instance.web must be replaced\n" +
			"  because its `subnet_id` is unknown, because `aws_subnet.a` is replaced\n" +
			"    because its `cidr_block` changed (network.tf:12)\n" +
			"    create_before_destroy is inherited from `aws_instance.web`\n\n" +
			"It forces in turn:\n  `module.dns.aws_record.web` is updated because its `records` is unknown\n",
		"aws_bucket.same": "aws_bucket.same does not change\n",
		"aws_eip.n[2]":    "aws_eip.n[*] is deferred\n  because its instances are not known yet: it waits on aws_instance.web.id\n",
		"aws_subnet.b":    `The plan holds nothing at aws_subnet.b. Did you mean "aws_subnet.a"?`,
	} {
		if got := why(t, samplePlan(), address); got != want {
			t.Errorf("why %s:\n%s\nwant:\n%s", address, got, want)
		}
	}
}

func BenchmarkTenThousandChanges(b *testing.B) {
	p, schemas := chainPlan(10_000), testSchemas()
	for name, render := range map[string]func() error{
		"text": func() error { return ShowPlan(io.Discard, p, schemas, Options{Color: true}) },
		"json": func() error { return jsonview.Plan(io.Discard, p, nil, schemas) },
		"html": func() error { return HTML(io.Discard, saved(b, p), schemas) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, render())
			}
		})
	}
}
