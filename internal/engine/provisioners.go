package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"loam/internal/diag"
	"loam/internal/engine/event"
	"loam/internal/lang/config"
	"loam/internal/provider/provision"
	"loam/internal/value"
)

const suppressed = "(output suppressed: its arguments hold a secret)"

func creationProvisioners(block *config.Resource, created bool) []*config.Provisioner {
	return slices.DeleteFunc(slices.Clone(block.Provisioners), func(p *config.Provisioner) bool { return p.OnDestroy || !created })
}

// provisionStep is a provisioner with its arguments evaluated.
type provisionStep struct {
	provision.Provisioner
	settings, connection cty.Value // without marks
	marked               cty.Value // both, with marks
	quiet                bool      // its output could reveal a secret
}

func (r *run) evaluateProvisioner(p *config.Provisioner, scope *hcl.EvalContext) (provisionStep, diag.List) {
	step := provisionStep{Provisioner: provision.Lookup(r.Host, p.Type)}
	if step.Provisioner == nil {
		return step, diag.ErrorAt(p.Range, "Unknown provisioner",
			"There is no provisioner %q. Use local-exec, remote-exec or file.", p.Type)
	}
	settings, diags := r.decode(&p.Body, step.Schema(), scope)
	connection := cty.NullVal(provision.ConnectionSchema().Type())
	for index := range p.Connections {
		next, more := r.decode(&p.Connections[index], provision.ConnectionSchema(), scope)
		diags = append(diags, more...)
		if !more.HasErrors() {
			connection = overlay(connection, next)
		}
	}
	if diags.HasErrors() {
		return step, diags
	}
	step.marked, step.quiet = cty.TupleVal([]cty.Value{settings, connection}), value.HasSecretOrEphemeral(settings)
	step.settings, _ = value.Unmark(settings)
	step.connection, _ = value.Unmark(connection)
	return step, diags
}

// checkConnections refuses, while planning, a create whose provisioners could never connect.
func (i *instance) checkConnections(planned cty.Value) bool {
	for _, p := range creationProvisioners(i.node.Resource, true) {
		if len(p.Connections) > 0 && p.Type != "local-exec" {
			scope := i.run.noting(i.Addr, i.node.In, []*config.Provisioner{p}, i.block.Context(i.Addr.Key, planned))
			step, diags := i.run.evaluateProvisioner(p, scope)
			if diags.HasErrors() {
				continue
			}
			refusal := diag.FromError("Unsupported connection", provision.CheckConnection(step.connection))
			if !i.report(diag.At(p.Range, refusal)) {
				return false
			}
		}
	}
	return true
}

// overlay fills the null attributes of top from base.
func overlay(base, top cty.Value) cty.Value {
	if base.IsNull() {
		return top
	}
	attributes := top.AsValueMap()
	for name, v := range attributes {
		if v.IsNull() {
			attributes[name] = base.GetAttr(name)
		}
	}
	return cty.ObjectVal(attributes)
}

// provision runs provisioners in order, until one fails that may not.
func (r *run) provision(i *instance, provisioners []*config.Provisioner, scope *hcl.EvalContext) diag.List {
	var all diag.List
	for _, p := range provisioners {
		step, diags := r.evaluateProvisioner(p, scope)
		if !diags.HasErrors() && !step.marked.IsWhollyKnown() {
			diags = diag.ErrorAt(p.Range, "Provisioner arguments are not known",
				"The provisioner reads objects that do not exist yet. Apply them first.")
		}
		all = append(all, diags...)
		if diags.HasErrors() {
			break
		}
		r.emit(event.ProvisionStarted{Addr: i.Addr, Provisioner: p.Type})
		redactor := value.Redactor(value.Marked(step.marked))
		output := func(line string) {
			r.emit(event.ProvisionOutput{Addr: i.Addr, Provisioner: p.Type, Line: redactor.Replace(line)})
		}
		if step.quiet {
			output(suppressed)
			output = nil
		}
		diags = step.Run(r.ctx, step.settings, step.connection, output)
		r.emit(event.ProvisionFinished{Addr: i.Addr, Provisioner: p.Type, Failed: diags.HasErrors()})
		if diags.HasErrors() && p.ContinueOnFailure && r.ctx.Err() == nil {
			continue
		}
		all = append(all, diag.At(p.Range, diag.Reword(diags, redactor))...)
		if diags.HasErrors() {
			break
		}
	}
	return diag.About(i.Addr.String(), all)
}

// redact takes the secrets of a value out of diagnostics that may quote them.
func redact(diags diag.List, v cty.Value) diag.List {
	if len(diags) == 0 {
		return nil
	}
	return diag.Reword(diags, value.Redactor(value.Marked(v)))
}
