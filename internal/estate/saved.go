package estate

import (
	"context"
	"fmt"
	"io"
	"os"

	"loam/internal/diag"
	"loam/internal/engine/plan"
	"loam/internal/estate/layout"
	"loam/internal/host"
	"loam/internal/project"
)

// encode returns the round's plan as a file. With errors, which the caller holds, it is only for reading.
func (p *pass) encode(ctx context.Context, held diag.List) ([]byte, diag.List) {
	file := &plan.EstateFile{Roots: make([]plan.SavedRoot, len(p.roots)), Stale: p.stale, Refused: held.HasErrors()}
	var problems diag.Sink
	p.forEach(len(p.roots), func(index int) {
		r := p.roots[index]
		saved := plan.SavedRoot{
			Name: r.Name, Dir: r.Dir, Upstream: namesOf(r.upstream), After: r.after,
			Chosen: r.isDue, Failed: r.failed, HeldUpBy: r.heldUpBy,
		}
		if r.plan() != nil {
			var diags diag.List
			saved.Part, diags = r.member.Seal(ctx, r.environment(p.Host))
			problems.Add(diag.About("root "+r.Name, diags))
		} else if r.console != nil {
			for _, d := range r.console.errors {
				text := r.project.Mask.Text(d.Summary)
				if d.Subject != nil {
					text += fmt.Sprintf(" (%s:%d)", plan.FromEstate(r.Dir, d.Subject.Filename), d.Subject.Start.Line)
				}
				saved.Errors = append(saved.Errors, text)
			}
		}
		file.Roots[index] = saved
	})
	if problems.HasErrors() {
		return nil, problems.List()
	}
	var data []byte
	var err error
	if file.Diagnostics, err = p.Console.Record(held); err == nil {
		data, err = file.Encode()
	}
	return data, diag.FromError("Failed to write plan file", err)
}

// Saved is an estate's plan file, as it was read.
type Saved struct {
	Path string
	*plan.EstateFile
}

// IsSaved reports whether a file is an estate's plan. It reads no pipe, which could not be read again.
func IsSaved(h host.Host, path string) bool {
	if info, err := os.Stat(h.Path(path)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(h.Path(path))
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	return plan.IsEstateFile(start)
}

// ReadSaved returns nil for a file that is no estate's plan.
func ReadSaved(h host.Host, path string) (*Saved, diag.List) {
	if !IsSaved(h, path) {
		return nil, nil
	}
	var file *plan.EstateFile
	data, err := os.ReadFile(h.Path(path))
	if err == nil {
		file, err = plan.DecodeEstate(data)
	}
	if err != nil {
		return nil, diag.Errorf("Failed to load the plan file", "%s: %s.", path, err)
	}
	return &Saved{path, file}, nil
}

// reopen returns a pass in the order that the plan has, with the settings that its roots have today. It opens each part.
func (e *Estate) reopen(saved Saved, use func(r *root, part []byte) diag.List) (*pass, diag.List) {
	found, diags := layout.Find(e.Options.Options)
	if diags.HasErrors() {
		return nil, diags
	}
	p, parts := &pass{Estate: e, layout: found, byName: map[string]*root{}, stale: saved.Stale}, map[*root][]byte{}
	for _, s := range saved.Roots {
		r := &root{Root: found.Root(s.Name), edges: edges{after: s.After}, round: round{isDue: s.Chosen, heldUpBy: s.HeldUpBy}}
		if s.Part == nil {
			r.Root = &layout.Root{Name: s.Name, Dir: s.Dir}
		} else if parts[r] = s.Part; r.Root == nil || r.Dir != s.Dir {
			return nil, diag.Errorf("A root of the plan is missing", "%s has a plan for root %s in the folder %s, and the estate in this "+
				"folder has no such root. Run the command where the plan was made, with the same loam.hcl.", saved.Path, s.Name, s.Dir)
		}
		for _, name := range s.Upstream {
			r.upstream = append(r.upstream, p.byName[name])
		}
		p.roots, p.byName[r.Name] = append(p.roots, r), r
	}
	p.sideBySide(where(p.roots, func(r *root) bool { return parts[r] != nil }), func(r *root) {
		e.open(r)
		r.note(use(r, parts[r]))
	})
	p.showNotes()
	return p, p.failures("The plan cannot be used", "Nothing has been changed.")
}

// applySaved does what a plan file showed, and no more.
func (e *Estate) applySaved(ctx context.Context, saved Saved, request project.ApplyRequest) (outcome Outcome, diags diag.List) {
	if saved.Refused {
		return outcome, diag.Errorf("Cannot apply a failed or refused plan",
			`Planning ended with an error, so this plan was saved only for reading. "loam show %s" says why. Plan again.`, saved.Path)
	}
	p, diags := e.reopen(saved, func(r *root, data []byte) (diags diag.List) {
		part := SavedPart{saved.Path, data, request.Options, r.environment(e.Host), !request.Gates.IsEmpty()}
		r.member, diags = e.Site.Rejoin(ctx, r.seat(nil), part)
		return diags
	})
	if p == nil {
		return outcome, diags
	}
	if diags == nil {
		diags = p.applySaved(ctx, request)
	}
	if diags = append(diags, p.finish(&outcome)...); diags == nil && p.stale != nil {
		diags = stillStale(p.stale)
	}
	return outcome, diags
}

func (p *pass) applySaved(ctx context.Context, request project.ApplyRequest) diag.List {
	due := p.due()
	for _, r := range due {
		p.options = r.plan().Options
	}
	if diags := p.judge(ctx, request.Gates, nil, false); diags != nil {
		p.Screen.Plan(p.exhibits())
		p.showNotes()
		return diags
	}
	p.arrange()
	if diags := p.refuse("The plan cannot be used", "Nothing has been changed."); diags != nil {
		return diags
	}
	for _, r := range due {
		r.console.SavedPlan(r.plan())
	}
	return p.apply(ctx, request.Duplicates)
}

// Exhibit opens a saved plan for reading. Without schemas it needs no provider, and the roots have no Config either.
func (e *Estate) Exhibit(ctx context.Context, saved Saved, withSchemas bool) ([]plan.Root, diag.List) {
	shown := make(map[string]*plan.Root, len(saved.Roots))
	for _, s := range saved.Roots {
		shown[s.Name] = &plan.Root{Name: s.Name, Dir: s.Dir, Upstream: s.Upstream, Failed: s.Failed, HeldUpBy: s.HeldUpBy}
	}
	p, diags := e.reopen(saved, func(r *root, part []byte) diag.List {
		file, diags := r.project.DecodePlan(ctx, saved.Path, part)
		if diags.HasErrors() {
			return diags
		}
		own := shown[r.Name]
		own.Plan, own.Mask, own.Diagnostics = file.Plan, r.project.Mask, file.Diagnostics
		if !withSchemas {
			return nil
		}
		exhibit, diags := r.project.ExhibitPlan(ctx, file)
		own.Config, own.Schemas = exhibit.Config, exhibit.Schemas
		return append(diags, r.project.Close()...)
	})
	if p != nil {
		p.close()
	}
	var all []plan.Root
	for _, s := range saved.Roots {
		if s.Chosen {
			all = append(all, *shown[s.Name])
		}
	}
	return all, diags
}
