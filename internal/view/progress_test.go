package view

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/event"
	"loam/internal/engine/plan"
	"loam/internal/state"
	"loam/internal/value"
)

func TestProgressIsPromptAndReminds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		v := NewText(Options{Stdout: &out})
		after := func(d time.Duration) string {
			time.Sleep(d)
			synctest.Wait()
			v.pacer.mu.Lock()
			defer v.pacer.mu.Unlock()
			return out.String()
		}
		work := event.Work{Addr: link(0).Current(), Verb: event.Update, IDKey: "id", ID: "i\x1b[2J"}
		v.Event(event.Started{Work: work})
		expect(t, after(tickInterval), `chain_link.n0: Modifying... [id=i\x1b[2J]`)
		expect(t, after(71*time.Second), "Still modifying... [id=", "00m10s elapsed]\n", "01m10s elapsed]\n")
		v.Event(event.Finished{Work: work, Elapsed: 71 * time.Second})
		if text := after(time.Minute); strings.Count(text, "Still") != 7 || !strings.Contains(text, "Modifications complete after 1m11s") {
			t.Errorf("want seven reminders and the end:\n%s", text)
		}
	})
}

func TestStreamIsJSONWithoutSecrets(t *testing.T) {
	var out strings.Builder
	v := New(Options{Stdout: &out, JSON: true})
	work := event.Work{Addr: link(0).Current(), Verb: event.Create}
	v.Plan(samplePlan(), testSchemas())
	v.Event(event.Started{Work: work})
	v.Event(event.Finished{Work: work, Failed: true})
	canary := cty.StringVal("CANARY")
	found := cty.ObjectVal(map[string]cty.Value{"key": canary.Mark(value.Sensitive)})
	v.Event(event.Found{Found: &plan.Found{List: link(1), Value: found}})
	v.Outputs(map[string]state.Output{"a": {Value: canary, Sensitive: true}, "b": {Value: canary, Hidden: true}})
	expect(t, out.String(), `"type":"version"`, `"type":"planned_change"`, `"remove":3`, `"type":"apply_start"`, `"type":"apply_errored"`,
		`"resource_object":{"key":null}`, `"b":{"sensitive":false,"type":"string"}`)
	for line := range strings.Lines(out.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func BenchmarkHundredThousandEvents(b *testing.B) {
	work := event.Work{Addr: link(0).Current(), Verb: event.Create, IDKey: "id", ID: "i-1"}
	for b.Loop() {
		v := New(Options{Stdout: io.Discard})
		for range 50_000 {
			v.Event(event.Started{Work: work})
			v.Event(event.Finished{Work: work})
		}
		v.Flush()
	}
}
