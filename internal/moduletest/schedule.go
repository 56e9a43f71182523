package moduletest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/lang/config"
)

// maxParallelRuns bounds the provider processes that one file keeps busy.
const maxParallelRuns = 10

func (s *Suite) runFile(ctx context.Context, f *File) {
	s.Report.File(f, Starting, nil)
	f.Status = Pass
	if len(f.Runs) > 0 {
		f.root = s.Root
		f.noteRequired()
		scope := newFileScope(s, f)
		if f.diags.Add(f.order()) {
			s.runAll(ctx, scope)
		}
		for _, v := range f.Variables {
			if v.Expr == nil {
				_, _ = scope.variable(v) // the file reports one that has no value, even if no run reads it
			}
		}
		s.Report.File(f, TearingDown, nil)
		s.cleanUp(context.WithoutCancel(ctx), scope)
	}
	for _, r := range f.Runs {
		f.Status = max(f.Status, r.Status)
	}
	f.diags.Add(f.unusedOverrides())
	if f.diags.List().HasErrors() {
		f.Status = Error
	}
	s.Report.File(f, Complete, f.diags.List())
}

func (s *Suite) runAll(ctx context.Context, scope *fileScope) {
	ledgers := map[string]*ledger{}
	for _, r := range scope.file.Runs {
		if ledgers[r.StateKey] == nil {
			ledgers[r.StateKey] = s.newLedger()
		}
		r.ledger = ledgers[r.StateKey]
	}
	var running sync.WaitGroup
	slots := make(chan struct{}, maxParallelRuns)
	for _, r := range scope.file.Runs {
		running.Go(func() {
			defer close(r.done)
			for _, earlier := range r.needs {
				<-earlier.done
				r.halts = r.halts || earlier.halts
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			r.Status = Skip
			if !r.halts && ctx.Err() == nil {
				s.Report.Run(r, Starting)
				r.Started = time.Now()
				r.Status = (&trial{Suite: s, Run: r, scope: scope}).execute(ctx)
				r.Elapsed, r.Diagnostics = time.Since(r.Started), diag.Tidy(r.Diagnostics)
			}
			r.halts = r.Status == Skip || r.Status == Error
			s.Report.Run(r, Complete)
			r.shown = nil
		})
	}
	running.Wait()
}

// order finds what each run waits for: every earlier run, unless both are parallel,
// they have different states, and it does not read the other's outputs.
func (f *File) order() (diags diag.List) {
	for i, r := range f.Runs {
		read := r.runsRead()
		for j, other := range f.Runs {
			place, reads := read[other.Name]
			switch {
			case j > i && reads:
				diags = append(diags, diag.ErrorAt(place, "Cycle: run."+r.Name+", run."+other.Name,
					"The run %q needs the outputs of %q, which comes after it. Put that run first.", r.Name, other.Name)...)
			case j < i && (reads || !r.Parallel || !other.Parallel || r.StateKey == other.StateKey):
				r.needs = append(r.needs, other)
			}
		}
	}
	return diags
}

// runsRead finds the references to runs in all that r evaluates, through the file's variables too.
func (r *Run) runsRead() map[string]hcl.Range {
	read, followed := map[string]hcl.Range{}, map[string]bool{}
	var visit func(refs []addr.Ref, _ diag.List) // evaluation reports a faulty reference
	follow := func(name string) {
		if v := r.file.Variables[name]; v != nil && !followed[name] {
			followed[name] = true
			visit(config.ExprRefs(v.Expr))
		}
	}
	visit = func(refs []addr.Ref, _ diag.List) {
		for _, ref := range refs {
			if name, ok := nameUnder("run", ref); ok {
				read[name] = ref.Range
			} else if ref.Kind == addr.RefVariable {
				follow(ref.Name)
			}
		}
	}
	for name := range r.Config.Variables {
		if r.Variables[name] == nil {
			follow(name)
		}
	}
	for _, attribute := range r.Variables {
		visit(config.ExprRefs(attribute.Expr))
	}
	for _, assert := range r.Asserts {
		visit(config.ExprRefs(assert.Condition))
		visit(config.ExprRefs(assert.Message))
	}
	providers, _ := r.providers()
	for _, p := range providers {
		visit(config.ExprRefs(p.ForEach))
		if p.Mock == nil {
			visit(config.BodyRefs(p.Body))
		}
	}
	for _, o := range r.allOverrides(providers) {
		visit(config.ExprRefs(o.Values))
	}
	return read
}

// nameUnder reads run.NAME, output.NAME or check.NAME, which parse as resources.
func nameUnder(root string, ref addr.Ref) (string, bool) {
	return ref.Resource.Name, ref.Kind == addr.RefResource && ref.Resource.Mode == addr.Managed && ref.Resource.Type == root
}

// unusedOverrides warns of the targets that no module in an override's reach declares.
func (f *File) unusedOverrides() (diags diag.List) {
	check := func(overrides []*config.TestOverride, runs ...*Run) {
		for _, o := range overrides {
			if len(runs) > 0 && !slices.ContainsFunc(runs, func(r *Run) bool { return declares(r.Config, o.Target) }) {
				diags = append(diags, diag.WarnAt(o.TargetRange, "Invalid override target",
					"The configuration under test has no %s, so this block overrides nothing. Correct the address, or remove the block.",
					o.Target)...)
			}
		}
	}
	check(f.Overrides, f.Runs...)
	for _, r := range f.Runs {
		check(r.Overrides, r)
	}
	return diags
}

func declares(tree *config.Tree, target addr.Target) bool {
	if target.IsModule() {
		return tree.Descendant(target.Module.Static()) != nil
	}
	return tree.Resource(target.Instance().Config()) != nil
}
