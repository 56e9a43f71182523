package engine

import (
	"context"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/provider"
)

// moody answers each call with "ok", "fail" or "defer", and logs it.
type moody struct {
	provider.Client
	answer string
	log    *[]string
}

func (m moody) reply() (provider.Deferral, diag.List) {
	*m.log = append(*m.log, m.answer)
	switch m.answer {
	case "fail":
		return provider.NotDeferred, diag.Errorf("Failed", "")
	case "defer":
		return provider.ProviderConfigUnknown, nil
	}
	return provider.NotDeferred, nil
}

func (m moody) Open(context.Context, string, cty.Value) (provider.Lease, diag.List) {
	deferred, diags := m.reply()
	return provider.Lease{Deferred: deferred}, diags
}

func (m moody) Release(context.Context, string, []byte) diag.List {
	*m.log = append(*m.log, "release")
	return nil
}

func TestProviderDefersOnlyWhereItFailsOtherwise(t *testing.T) {
	for name, c := range map[string]struct {
		first, second   string
		unknown         bool
		calls           []string
		defers, isError bool
	}{
		"succeeds":           {"ok", "defer", true, []string{"ok"}, false, false},
		"defers":             {"fail", "defer", true, []string{"fail", "defer"}, true, false},
		"fails again":        {"fail", "fail", true, []string{"fail", "fail"}, false, true},
		"succeeds by chance": {"fail", "ok", true, []string{"fail", "ok", "release"}, false, true},
		"has known settings": {"fail", "defer", false, []string{"fail"}, false, true},
	} {
		var log []string
		second := func() provider.Client { return moody{answer: c.second, log: &log} }
		p := patient{Client: moody{answer: c.first, log: &log}, interrupt: t.Context(), deferring: second, unknown: c.unknown}
		lease, diags := p.Open(t.Context(), "t", cty.EmptyObjectVal)
		if !slices.Equal(log, c.calls) || (lease.Deferred != provider.NotDeferred) != c.defers || diags.HasErrors() != c.isError {
			t.Errorf("%s: the calls were %v, and gave %q and %v", name, log, lease.Deferred, diags)
		}
	}
}
