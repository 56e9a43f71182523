package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/engine/eval"
	"loam/internal/install/modules"
	"loam/internal/lang/config"
	"loam/internal/state/backend"
	"loam/internal/value"
)

// Survey is what a root's files tell of its state, and of the states that it reads.
type Survey struct {
	Location Location // empty where it cannot be told
	Reads    []StateRead
	Unset    []string // the required variables that have no value

	Problems diag.List // errors, besides Unset, that keep the root from running
	Gaps     diag.List // why Reads may lack something
	Remarks  diag.List // what may not be as it was meant
}

// StateRead is an instance of terraform_remote_state whose place is known.
type StateRead struct {
	Location
	Block     string // its address, without keys
	Range     hcl.Range
	Outputs   []string // those that are read by name
	AnyOutput bool     // others may be read too
}

// SurveyRoot looks at a root as init with these overrides would leave it. It asks nothing, and starts no provider.
// With fetch it installs the modules that are missing. Otherwise it writes and contacts nothing.
func SurveyRoot(ctx context.Context, options Options, backendOverrides []string, fetch bool) (s Survey) {
	p := openUnattended(options)
	location, diags := p.location(ctx, backendOverrides)
	s.Location, s.Problems = location, diag.Errors(diags)
	if !diags.HasErrors() {
		s.Remarks = diags
	}
	o, diags := p.outline(ctx)
	if fetch && o != nil && len(o.absent()) > 0 {
		s.Problems = append(s.Problems, diag.Errors(p.Get(ctx, modules.Missing, DefaultTestsFolder))...)
		o, diags = p.outline(ctx)
	}
	s.Problems = diag.Distinct(append(s.Problems, diag.Errors(diags)...))
	if o == nil {
		s.Gaps = diag.Warnf("Reads not known", "The root has errors, so Loam cannot tell which states it reads.")
		return s
	}
	for _, name := range slices.Sorted(maps.Keys(o.graph.Root.Variables)) {
		if _, set := o.evaluator.Inputs[name]; !set && o.graph.Root.Variables[name].Default == cty.NilVal {
			s.Unset = append(s.Unset, name)
		}
	}
	s.noteAbsent(o.absent())
	s.addReads(p, o)
	return s
}

// PlaceOf is the place that SurveyRoot would find, or "".
func PlaceOf(ctx context.Context, options Options, backendOverrides []string) backend.Place {
	location, _ := openUnattended(options).location(ctx, backendOverrides)
	return location.Place
}

func (s *Survey) noteAbsent(absent []*config.Tree) {
	var names []string
	for _, t := range absent {
		names = append(names, string(t.Path))
	}
	if names != nil {
		s.Gaps = append(s.Gaps, diag.WarnAt(absent[0].Call.Range, "Modules not installed",
			`Loam cannot tell whether these read a state until "loam init -all" installs them: %s.`, strings.Join(names, ", "))...)
	}
}

func (s *Survey) addReads(p *Project, o *outline) {
	uses := o.graph.RemoteReads()
	for _, node := range o.graph.Nodes {
		if !node.IsRemoteState() {
			continue
		}
		read := StateRead{Block: node.String(), Range: node.Range}
		for _, use := range uses[node] {
			if use.Output == "" {
				read.AnyOutput = true
			} else {
				read.Outputs = append(read.Outputs, use.Output)
			}
		}
		blocks, complete := o.blocks(node)
		var failure error
		if !complete {
			failure = describeFailure(o.failures.List())
		}
		for _, block := range blocks {
			for _, key := range block.Keys {
				var err error
				if read.Location, err = p.remoteLocation(block, key); err == nil {
					s.Reads = append(s.Reads, read)
				}
				failure = cmp.Or(failure, err)
			}
		}
		if failure != nil {
			s.Gaps = append(s.Gaps, diag.WarnAt(node.Range, "Read not known", "%s may read any state: %s.", node, failure)...)
		}
	}
}

// describeFailure leaves out an error's detail, which may quote a value.
func describeFailure(diags diag.List) error {
	for _, d := range diag.Errors(diags) {
		if d.Subject != nil {
			return fmt.Errorf("an expression at %s:%d fails (%s)", d.Subject.Filename, d.Subject.Start.Line, d.Summary)
		}
	}
	return errors.New("it cannot be evaluated")
}

// remoteLocation evaluates the arguments that name the state, as the built-in provider takes them.
func (p *Project) remoteLocation(block *eval.Block, key addr.Key) (Location, error) {
	content, _, _ := block.Node.Resource.Body.PartialContent(&hcl.BodySchema{ // a plan reports what is wrong with the body
		Attributes: []hcl.AttributeSchema{{Name: "backend"}, {Name: "config"}, {Name: "workspace"}},
	})
	given := map[string]cty.Value{"backend": cty.StringVal(""), "config": cty.EmptyObjectVal, "workspace": cty.StringVal("")}
	var secrets []string
	for name, argument := range content.Attributes {
		v, diags := block.Evaluate(&argument.Expr, key)
		if diags.HasErrors() {
			return Location{}, describeFailure(diags)
		}
		secrets = append(secrets, value.Strings(value.Marked(v))...)
		if v, _ = v.UnmarkDeep(); !v.IsKnown() {
			return Location{}, backend.ErrPlaceUnknown
		} else if !v.IsNull() {
			given[name] = v
		}
	}
	backendType, typeErr := value.Convert(given["backend"], cty.String)
	workspace, workspaceErr := value.Convert(given["workspace"], cty.String)
	if typeErr != nil || workspaceErr != nil || BackendArguments(backendType.AsString()) == nil {
		return Location{}, errors.New("it names no backend and workspace that Loam can read")
	}
	place, err := RemotePlace(p.Host, backendType.AsString(), given["config"], cmp.Or(workspace.AsString(), backend.DefaultWorkspace))
	return locationOf(place, secrets), err
}
