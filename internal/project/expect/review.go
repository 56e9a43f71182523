package expect

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/state/backend/selection"
)

// Expectation is the plan that -expect names.
type Expectation struct {
	Path  string
	Saved *plan.File // nil for a JSON plan

	changes *Changes // of a JSON plan
}

// FromJSON returns the expectation of a JSON plan.
func FromJSON(path string, data []byte) (*Expectation, diag.List) {
	changes, err := ParseJSON(data)
	return &Expectation{Path: path, changes: changes}, Unusable(path, err)
}

// FromSaved returns the expectation of a saved plan.
func FromSaved(path string, file *plan.File) (*Expectation, diag.List) {
	if file.Errored {
		return nil, Unusable(path, errPartial)
	}
	return &Expectation{Path: path, Saved: file}, nil
}

// Unusable reports why a file cannot be the expected plan. The error may be nil.
func Unusable(path string, err error) diag.List {
	if err == nil {
		return nil
	}
	if errors.Is(err, plan.ErrForeign) {
		err = errors.New(`it is a plan file of Terraform's or OpenTofu's; write its JSON with that tool's "show -json PLAN > FILE"`)
	}
	return diag.Errorf("Cannot use the expected plan", "%s: %s.", path, err)
}

// Review refuses a plan whose changes are not the expected ones. The mask is the one that planning filled.
func (e *Expectation) Review(planned *plan.Plan, schemas schema.Set, mask *addr.Mask) diag.List {
	return e.refusal(planned, e.compare(planned, schemas, mask), mask)
}

// compare adds to the mask only where it finds a difference, since an apply stores what the mask holds.
func (e *Expectation) compare(planned *plan.Plan, schemas schema.Set, mask *addr.Mask) []Difference {
	expected := e.changes
	if e.Saved != nil {
		expected = ChangesOf(e.Saved.Plan, schemas)
	}
	fresh := ChangesOf(planned, schemas)
	if len(Compare(expected, fresh)) == 0 {
		return nil
	}
	hidden := secretKeys(expected, expected.secrets.with(fresh.secrets), planned, mask)
	mask.Hide(hidden...)
	for _, name := range hidden { // a value may hold one too
		fresh.secrets.texts[name] = true
	}
	return Compare(expected, fresh)
}

// CheckApplicable refuses an expectation that cannot stand in for a person's approval.
func (e *Expectation) CheckApplicable() diag.List {
	switch {
	case e.Saved == nil:
		return Unusable(e.Path, errors.New(`a JSON plan does not hold the configuration, so it cannot approve an apply; `+
			`compare with it in "loam plan -expect=FILE -out=PLAN", and then name PLAN here`))
	case e.Saved.Refused != "":
		return Unusable(e.Path, fmt.Errorf("the %s option refused it, so it was saved only for reading; plan again", e.Saved.Refused))
	}
	return nil
}

// Destination is the state that an apply would change.
type Destination struct {
	Workspace      string
	Backend        *selection.Selection
	Credentials    []string // see backend.Kind
	Place, Lineage string
}

// CheckState refuses a state that the saved plan was not made for. The state may have changed, or have been created, since.
func (e *Expectation) CheckState(now Destination) diag.List {
	var then *selection.Selection
	if err := json.Unmarshal(e.Saved.Backend, &then); err != nil {
		return Unusable(e.Path, err)
	}
	switch planned := e.Saved.Previous.Lineage; {
	case now.Workspace != e.Saved.Workspace:
		return diag.Errorf("Plan is for another workspace",
			"%s changes workspace %q, but %q is selected. Run \"loam workspace select %[2]s\" first.",
			e.Path, e.Saved.Workspace, now.Workspace)
	case !now.Backend.SameExcept(then, now.Credentials):
		return diag.Errorf("Plan is for another backend",
			"%s was made with other backend settings. Run \"loam init\" with those, or plan again.", e.Path)
	case e.Saved.Place != "" && e.Saved.Place != now.Place:
		return diag.Errorf("Plan is for another state",
			"%s changes the state at %s, but this run uses %s. Give the same -state option and backend environment as then, or plan again.",
			e.Path, e.Saved.Place, now.Place)
	case planned != "" && planned != now.Lineage:
		return diag.Errorf("Plan is for another state", "%s was made from a state of another lineage. Plan again.", e.Path)
	}
	return nil
}

// Approve is Review for a plan that is to be applied unasked, which must also rest on what the saved one did.
func (e *Expectation) Approve(expected, planned Origin, schemas schema.Set, mask *addr.Mask) diag.List {
	found := e.compare(planned.Plan, schemas, mask)
	if len(found) == 0 { // else the origins differ with the changes, which says nothing new
		found = CompareOrigins(expected, planned, schemas)
	}
	if expected.Plan.Mode != planned.Plan.Mode {
		found = append(found, Difference{"the plan", "it was made in another mode"})
	}
	return e.refusal(planned.Plan, found, mask)
}

func (e *Expectation) refusal(planned *plan.Plan, found []Difference, mask *addr.Mask) diag.List {
	if len(found) == 0 {
		return nil
	}
	var detail strings.Builder
	fmt.Fprintf(&detail, "It differs from %s:\n", e.Path)
	for i, difference := range found {
		if i == 0 || found[i-1].Subject != difference.Subject {
			fmt.Fprintf(&detail, "  %s\n", difference.Subject)
		}
		fmt.Fprintf(&detail, "    %s\n", difference.Detail)
	}
	detail.WriteString("\nNothing has been applied. ")
	if e.Saved != nil && !sameOptions(e.Saved.Options, planned.Options) {
		detail.WriteString("The two were made with different -destroy, -refresh-only, -target, -exclude, -replace or -invoke options. " +
			"Give the same again.")
	} else {
		detail.WriteString("Give the same variables and options as then, or review a new plan.")
	}
	return diag.Errorf("The plan is not the expected one", "%s", mask.Text(detail.String()))
}

func sameOptions(a, b plan.Options) bool {
	return a.Mode == b.Mode && slices.Equal(a.Targets, b.Targets) && slices.Equal(a.Excludes, b.Excludes) &&
		slices.Equal(a.Replace, b.Replace) && slices.Equal(a.Invoke, b.Invoke)
}
