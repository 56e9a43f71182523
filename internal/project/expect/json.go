package expect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"loam/internal/addr"
	"loam/internal/engine/plan"
	"loam/internal/host/textfile"
)

// jsonPlan is the part of `show -json` that counts, and what tells other documents from a plan.
type jsonPlan struct {
	FormatVersion string `json:"format_version"`
	Errored       bool
	PlannedValues *struct{} `json:"planned_values"`
	Level         string    `json:"@level"`
	Lineage       string

	Resources []jsonResource `json:"resource_changes"`
	Deferred  []struct {
		Resource jsonResource `json:"resource_change"`
	} `json:"deferred_changes"`
	Outputs     map[string]jsonChange `json:"output_changes"`
	Invocations []jsonInvocation      `json:"action_invocations"`

	Variables     map[string]struct{ Value *item }
	Configuration struct {
		Root struct {
			Variables map[string]struct{ Sensitive bool }
		} `json:"root_module"`
	}
}

type jsonResource struct {
	Address, Mode, Deposed string
	Previous               string      `json:"previous_address"`
	Reason                 plan.Reason `json:"action_reason"`
	Change                 jsonChange
}

type jsonChange struct {
	Actions         []string
	Before, After   *item
	AfterUnknown    *item `json:"after_unknown"`
	BeforeSensitive *item `json:"before_sensitive"`
	AfterSensitive  *item `json:"after_sensitive"`
	Importing       *struct {
		ID       string
		Identity *item
	}
}

type jsonInvocation struct {
	Address   string
	Values    *item `json:"config_values"`
	Unknown   *item `json:"config_unknown"`
	Sensitive *item `json:"config_sensitive"`
	Trigger   struct {
		Resource string `json:"triggering_resource_address"`
		Event    string `json:"action_trigger_event"`
		Block    int    `json:"action_trigger_block_index"`
		Position int    `json:"actions_list_index"`
	} `json:"lifecycle_action_trigger"`
}

const jsonRemedy = `save a plan with "plan -out=PLAN", and then write its JSON with "show -json PLAN > FILE"`

// errPartial is the error for an expected plan whose planning failed.
var errPartial = errors.New("its planning ended with an error, so it holds only a part of the changes; correct the error, and plan again")

// ParseJSON reads what `show -json` prints for a plan, in Terraform, OpenTofu or Loam. Its errors quote none of the content.
func ParseJSON(data []byte) (*Changes, error) {
	document, err := decodeJSON(data)
	if err != nil {
		return nil, err
	}
	c := newChanges()
	for name, given := range document.Variables {
		c.secrets.gather(given.Value, document.Configuration.Root.Variables[name].Sensitive)
	}
	for _, r := range document.Resources {
		ch := r.Change.change()
		if r.Address == "" || ch.action == "" {
			return nil, errors.New("one of its resource changes has no address or no action; " + jsonRemedy)
		}
		if r.Previous != "" && r.Previous != r.Address {
			ch.movedFrom = respelled(r.Previous)
		}
		if r.Mode == "ephemeral" || r.Mode == "data" && ch.action != read { // some tools list these, which change nothing
			ch.action, ch.movedFrom = noOp, ""
		}
		c.add(objectSubject(respelled(r.Address), r.Deposed != ""), ch, r.Reason)
	}
	for name, output := range document.Outputs {
		ch := output.change()
		if ch.action == "" {
			return nil, errors.New("one of its output changes has no action; " + jsonRemedy)
		}
		c.add(outputSubject(name), ch, plan.NoReason)
	}
	for _, deferred := range document.Deferred {
		ch := deferred.Resource.Change.change()
		ch.before = nil
		c.add(deferredSubject(respelled(deferred.Resource.Address)), ch, plan.NoReason)
	}
	for _, i := range document.Invocations {
		event := plan.TriggerEvent(strings.ToLower(strings.NewReplacer("Before", "before_", "After", "after_").Replace(i.Trigger.Event)))
		subject := invocationSubject(respelled(i.Address), respelled(i.Trigger.Resource), event, i.Trigger.Block, i.Trigger.Position)
		c.add(subject, &change{action: invoke, after: i.Values.withMasks(i.Unknown, i.Sensitive)}, plan.NoReason)
	}
	return c, nil
}

func decodeJSON(data []byte) (*jsonPlan, error) {
	content, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var document jsonPlan
	decoder := json.NewDecoder(bytes.NewReader(content))
	err = decoder.Decode(&document)
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	major, _, _ := strings.Cut(document.FormatVersion, ".")
	var problem string
	switch {
	case errors.Is(err, io.EOF):
		problem = "it is empty"
	case errors.Is(err, io.ErrUnexpectedEOF):
		problem = "its JSON is cut short"
	case err != nil && mistyped == nil:
		problem = "it is neither JSON nor a saved plan"
	case document.Level != "":
		problem = `it holds the messages of "plan -json", which lack the values`
	case document.Lineage != "":
		problem = "it is a state, not a plan"
	case document.FormatVersion == "":
		problem = "it is not a JSON plan"
	case major != "1":
		return nil, fmt.Errorf("it has format_version %.10q, and Loam reads only 1.x; write it with a version of the tool that gives that",
			document.FormatVersion)
	case document.Errored:
		return nil, errPartial
	case document.PlannedValues == nil:
		problem = `it is not a plan; "show -json" without a plan's name prints the state`
	case mistyped != nil:
		problem = fmt.Sprintf("it holds a value of the wrong type near byte %d", mistyped.Offset)
	case len(bytes.TrimSpace(content[decoder.InputOffset():])) > 0:
		problem = "other text follows the plan"
	default:
		return &document, nil
	}
	return nil, errors.New(problem + "; " + jsonRemedy)
}

func (j jsonChange) change() *change {
	ch := &change{
		action: strings.Join(j.Actions, " then "),
		before: j.Before.withMasks(nil, j.BeforeSensitive), after: j.After.withMasks(j.AfterUnknown, j.AfterSensitive),
	}
	if j.Importing != nil {
		ch.importing = importItem(j.Importing.ID, j.Importing.Identity)
	}
	return ch
}

// respelled quotes an address's keys as Loam does. One that does not parse stays as it is, and so matches only itself.
func respelled(address string) string {
	if strings.Contains(address, `"`) {
		if instance, err := addr.ParseInstance(address); err == nil {
			return instance.String()
		}
	}
	return address
}
