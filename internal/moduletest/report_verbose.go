package moduletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/engine/plan"
	"loam/internal/provider/schema"
	"loam/internal/state"
	"loam/internal/value"
	"loam/internal/view"
	"loam/internal/view/jsonview"
)

// fields returns the content of a test_plan or test_state message: parts of what `show -json` prints.
// The stream ends up in logs, so each secret value is null.
func (s *Shown) fields() (noun string, fields view.Fields, err error) {
	var document struct {
		Version string `json:"format_version"`
		Values  struct {
			Outputs json.RawMessage `json:"outputs"`
			Root    json.RawMessage `json:"root_module"`
		} `json:"values"`
		Changes  json.RawMessage `json:"resource_changes"`
		Drift    json.RawMessage `json:"resource_drift"`
		Outputs  json.RawMessage `json:"output_changes"`
		Relevant json.RawMessage `json:"relevant_attributes"`
		Schemas  json.RawMessage `json:"provider_schemas"`
	}
	read := func(write func(io.Writer) error) {
		var text bytes.Buffer
		err = errors.Join(err, write(&text), json.Unmarshal(text.Bytes(), &document))
	}
	read(func(out io.Writer) error { return jsonview.Schemas(out, s.Schemas) })
	fields = view.Fields{"provider_format_version": document.Version}
	noun = "state"
	if s.Plan != nil {
		noun = "plan"
		read(func(out io.Writer) error { return jsonview.Plan(out, planWithoutSecrets(s.Plan), nil, s.Schemas) })
	} else {
		read(func(out io.Writer) error { return writeStateWithoutSecrets(out, s.State, s.Schemas) })
	}
	fields[noun+"_format_version"] = document.Version
	for name, part := range map[string]json.RawMessage{
		"outputs": document.Values.Outputs, "root_module": document.Values.Root,
		"resource_changes": document.Changes, "resource_drift": document.Drift,
		"output_changes": document.Outputs, "relevant_attributes": document.Relevant, "provider_schemas": document.Schemas,
	} {
		if part != nil {
			fields[name] = part
		}
	}
	return noun, fields, err
}

// withoutSecrets keeps the marks, which tell a reader why a value is null.
func withoutSecrets(v cty.Value, isAllSecret bool) cty.Value {
	if isAllSecret {
		return value.Blank(v)
	}
	scrubbed, _ := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if value.IsSecret(part) && part.IsKnown() {
			return cty.NullVal(part.Type()).WithSameMarks(part), nil
		}
		return part, nil
	})
	return scrubbed
}

func planWithoutSecrets(p *plan.Plan) *plan.Plan {
	scrub := func(change plan.Change) *plan.Change {
		change.Before, change.After = withoutSecrets(change.Before, false), withoutSecrets(change.After, false)
		return &change
	}
	scrubbed := &plan.Plan{Options: p.Options, Relevant: p.Relevant, Changes: &plan.Changes{}}
	for _, change := range p.Changes.All() {
		scrubbed.Changes.Add(scrub(*change))
	}
	for _, change := range p.Drift {
		scrubbed.Drift = append(scrubbed.Drift, scrub(*change))
	}
	for _, planned := range p.Changes.Outputs() {
		output, isAllSecret := *planned, planned.Sensitive || planned.WasSensitive || planned.Hidden
		output.Before, output.After = withoutSecrets(output.Before, isAllSecret), withoutSecrets(output.After, isAllSecret)
		scrubbed.Changes.AddOutput(&output)
	}
	scrubbed.Changes.Close()
	return scrubbed
}

func writeStateWithoutSecrets(out io.Writer, s *state.State, schemas schema.Set) error {
	scrubbed := state.New()
	for _, entry := range s.All() {
		v, declared, err := jsonview.StoredValue(entry, schemas)
		if err != nil {
			return err
		}
		object := *entry.Object
		v, object.Marks = value.Unmark(withoutSecrets(v, false))
		object.Attrs = state.AttrsFromValue(v, declared.Block.Type())
		scrubbed.Set(entry.Addr, &object)
	}
	for name, output := range s.Outputs {
		output.Value = withoutSecrets(output.Value, output.Sensitive || output.Hidden)
		scrubbed.Outputs[name] = output
	}
	return jsonview.State(out, scrubbed, schemas)
}
