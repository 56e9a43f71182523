package estate

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/host/textfile"
	"loam/internal/project"
	"loam/internal/project/expect"
)

// Expectation is the file that -expect names: each root's saved or JSON plan.
type Expectation struct {
	Path  string
	Parts map[string][]byte
}

// ReadExpectation returns nil where no file is named. Out is where the new plan will be saved.
func ReadExpectation(options project.Options, path, out string) (*Expectation, diag.List) {
	if path == "" {
		return nil, nil
	}
	data, diags := options.ReadExpected(path, out)
	if diags.HasErrors() {
		return nil, diags
	}
	expected := &Expectation{path, map[string][]byte{}}
	if plan.IsEstateFile(data) {
		file, err := plan.DecodeEstate(data)
		if err != nil {
			return nil, expect.Unusable(path, err)
		}
		for _, r := range file.Roots {
			if r.Chosen && r.Part == nil {
				return nil, expect.Unusable(path, errors.New("root "+r.Name+" could not be planned when it was made"))
			} else if r.Chosen {
				expected.Parts[r.Name] = r.Part
			}
		}
		return expected, nil
	}
	var document struct{ Roots map[string]json.RawMessage }
	if text, err := textfile.Decode(data); err != nil || json.Unmarshal(text, &document) != nil || document.Roots == nil {
		return nil, expect.Unusable(path,
			errors.New(`with -all it must be a file from "loam plan -all -out", or what "loam show -json" prints for one`))
	}
	for name, part := range document.Roots {
		expected.Parts[name] = part
	}
	return expected, nil
}

// judge asks the gates and the expectation, which may be nil, about every root's plan, so that one run tells all that is wrong.
func (p *pass) judge(ctx context.Context, gates project.Gates, expected *Expectation, approves bool) (diags diag.List) {
	if gates.IsEmpty() && expected == nil {
		return nil
	}
	p.sideBySide(p.due(), func(r *root) {
		own := gates
		own.PolicyHost = new(p.Host.With("LOAM_ROOT", r.Name))
		r.note(r.member.Judge(ctx, own))
		if expected == nil {
			return
		}
		if part, isThere := expected.Parts[r.Name]; isThere {
			r.note(r.member.Expect(ctx, expected.Path, part, approves))
		} else if r.hasChanges() {
			r.note(diag.Errorf(unexpected, "This root has changes, and %s has no plan for it.", expected.Path))
		}
	})
	diags = append(p.failures("The plan was refused", "Nothing of it has been applied, in any root."), p.refuseUnseen(gates)...)
	if expected == nil {
		return diags
	}
	for _, name := range slices.Sorted(maps.Keys(expected.Parts)) {
		if r := p.byName[name]; r == nil || !r.isDue {
			diags = append(diags, diag.Errorf(unexpected, "%s has a plan for root %s, and this run has none. Choose the same roots.",
				expected.Path, name)...)
		}
	}
	if diags == nil {
		p.Console.Line("\nThe plan is as expected in " + expected.Path + ".")
	}
	return diags
}

// refuseUnseen fails closed where a further pass may plan what a gate would refuse.
func (p *pass) refuseUnseen(gates project.Gates) diag.List {
	needsAll := len(gates.Policies) > 0 && !gates.PoliciesMayDefer
	var unseen []string
	for _, name := range p.stale {
		for _, r := range append(p.downstream(p.byName[name]), p.byName[name]) {
			mayDeny := len(gates.Denials) > 0 && (r.member == nil || r.member.MayDeny(gates))
			if r.choice != leftOut && (needsAll || mayDeny) {
				unseen = union(unseen, []string{r.Name})
			}
		}
	}
	if unseen == nil {
		return nil
	}
	return diag.Errorf("A gate cannot see all changes", "After this plan, %s may be planned again, with changes that -deny or -policy "+
		"has not seen. Nothing has been applied. Apply the roots of the loop one at a time, with -root; or, for a policy, add "+
		"-policy-allow-deferred to have it judge each later plan when it comes.", strings.Join(unseen, ", "))
}

const unexpected = "The plan is not the expected one"
