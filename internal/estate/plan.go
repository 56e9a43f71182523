package estate

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/engine"
	"loam/internal/engine/plan"
	"loam/internal/estate/layout"
	"loam/internal/graph"
	"loam/internal/state/backend"
)

// plan plans, without a lock, and shows the result. A plan that failed or was refused is saved too, but only for reading.
func (e *Estate) plan(ctx context.Context, job Job) (result Result, diags diag.List) {
	p, diags := e.begin(ctx, job.Options)
	if diags.HasErrors() {
		return result, diags
	}
	defer p.close()
	if diags = p.planRound(ctx, false); ctx.Err() != nil {
		return result, Interrupted()
	}
	p.Screen.Plan(p.exhibits())
	if diags == nil {
		diags = p.judge(ctx, job.Gates, job.Expected, false)
	}
	p.showNotes()
	if result.HasChanges = slices.ContainsFunc(p.roots, (*root).hasChanges); job.Saves {
		var more diag.List
		result.File, more = p.encode(ctx, diags)
		diags = append(diags, more...)
	}
	return result, diags
}

// Preview plans without showing or saving the result.
func (e *Estate) Preview(ctx context.Context, options plan.Options) ([]plan.Root, diag.List) {
	p, diags := e.begin(ctx, options)
	if diags.HasErrors() {
		return nil, diags
	}
	defer p.close()
	diags = p.planRound(ctx, false)
	p.showNotes()
	return p.exhibits(), diags
}

// begin returns the first pass. It refuses roots that cannot run.
func (e *Estate) begin(ctx context.Context, options plan.Options) (*pass, diag.List) {
	s, diags := e.choose(ctx, true)
	if diags.HasErrors() {
		return nil, diags
	}
	p := e.newPass(s, options)
	return p, p.checkChosen()
}

// checkChosen refuses what the layout does, among the roots that may be planned.
func (p *pass) checkChosen() diag.List {
	mayRun := map[*root]bool{}
	var all []*layout.Root
	for _, r := range p.roots {
		isReached := r.choice == ifReached && slices.ContainsFunc(r.upstream, func(up *root) bool { return mayRun[up] })
		if mayRun[r] = r.choice == chosen || isReached; mayRun[r] {
			all = append(all, r.Root)
		}
	}
	return p.layout.Check(all)
}

// Interrupted is the error of a run that was.
func Interrupted() diag.List {
	return diag.Errorf("Operation cancelled",
		"The run was interrupted. Every result up to then is recorded; run the command again to go on.")
}

// planRound plans the roots that are not done, side by side, each as soon as its upstream has been.
func (p *pass) planRound(ctx context.Context, unreviewed bool) diag.List {
	for _, r := range p.roots {
		r.round = round{planned: make(chan struct{})}
	}
	var planning graph.Group
	for _, r := range p.roots {
		if r.choice == leftOut || r.isDone {
			close(r.planned)
			continue
		}
		planning.Go(func() {
			defer close(r.planned)
			(&planner{pass: p, root: r}).run(ctx, unreviewed)
		})
	}
	planning.Wait()
	p.followFormerLinks()
	p.sort()
	if ctx.Err() != nil {
		return Interrupted()
	}
	p.refuseDuplicates()
	if !p.hasFailed() {
		p.noteCrossings()
		p.warnOfLoops()
		p.findStale()
		p.arrange()
	}
	return p.failures("Planning failed", "Correct them, and plan again. To go on with other roots meanwhile, choose those with -root.")
}

// planner plans one root. It is that root's project.Estate.
type planner struct {
	pass *pass
	*root
	waiting sync.Mutex // lets one worker at a time give up the root's room
}

func (pl *planner) run(ctx context.Context, unreviewed bool) {
	request := engine.PlanRequest{Options: pl.pass.options, Unreviewed: unreviewed}
	isReached := pl.choice == chosen || pl.member != nil
	for _, edge := range pl.Edges {
		if edge.GivesWay {
			continue
		}
		up := pl.pass.byName[edge.Upstream]
		<-up.planned
		pl.followsPlan = pl.followsPlan || up.isDue || up.followsPlan
		if pl.waitFor(up); up.outlook == nil {
			continue
		}
		isReached = isReached || edge.Reads && len(readAmong(edge, up.outlook.Changed)) > 0
		if edge.After && up.hasChanges() {
			request.After.Changing = up.Name
		}
		if edge.After && len(up.plan().Changes.Deferred()) > 0 {
			request.After.Deferring = up.Name
		}
	}
	pl.pass.room <- struct{}{}
	defer func() { <-pl.pass.room }()
	pl.isDue = isReached || pl.heldUpBy != nil || pl.followsPlan && ctx.Err() == nil && pl.isBehind(ctx)
	if pl.isDone = !pl.isDue; !pl.isDue || pl.heldUpBy != nil || ctx.Err() != nil || !pl.join(ctx) {
		return
	}
	diags := pl.planMember(ctx, request)
	if pl.heldUpBy == nil && pl.note(append(diags, pl.blameDroppedOutputs(diags)...)) {
		if outlook, diags := pl.member.Outlook(); pl.note(diags) {
			pl.outlook = outlook
		}
	}
}

// isBehind reports whether an earlier run has changed an output that this root reads, and not taken the root along.
// So -changed, run again after a failure or a crash, still finishes the work.
func (pl *planner) isBehind(ctx context.Context) bool {
	pl.pass.open(pl.root)
	return pl.pass.Site.IsBehind(ctx, pl.seat(pl), func(name string, moved []string) bool {
		up := pl.pass.byName[name]
		return !pl.givesWay[up] && slices.Contains(pl.upstream, up) && (up.isDue || up.followsPlan) && len(pl.reads(up, moved)) > 0
	})
}

func (pl *planner) join(ctx context.Context) bool {
	if pl.member != nil {
		return true
	}
	if pl.project == nil {
		pl.pass.open(pl.root)
	}
	var diags diag.List
	pl.member, diags = pl.pass.Site.Join(ctx, pl.seat(pl), pl.pass.options.Mode)
	return pl.note(diags)
}

// waitFor notes what keeps an upstream root, whose planning has ended, from having a plan.
func (pl *planner) waitFor(up *root) {
	if up.failed {
		pl.heldUpBy = union(pl.heldUpBy, []string{up.Name})
	} else if up.heldUpBy != nil {
		pl.heldUpBy = union(pl.heldUpBy, up.heldUpBy)
	}
}

// RootAt implements project.Estate.
func (pl *planner) RootAt(place backend.Place) (name string, isPlanned bool) {
	for _, found := range pl.pass.layout.At(place) {
		if found == pl.Root {
			return "", false
		} else if !isPlanned {
			name, isPlanned = found.Name, pl.pass.byName[found.Name].isSureToPlan()
		}
	}
	return name, isPlanned
}

// isSureToPlan may be called while the root is at work.
func (r *root) isSureToPlan() bool {
	select {
	case <-r.planned:
		return r.choice == chosen || r.member != nil
	default:
		return r.choice == chosen
	}
}

// Await implements project.Estate. It learns the edges that the files alone did not show.
func (pl *planner) Await(ctx context.Context, name string, reader hcl.Range) (*engine.Outlook, diag.List) {
	pl.waiting.Lock()
	defer pl.waiting.Unlock()
	up := pl.pass.byName[name]
	follows, loop := pl.pass.follow(pl.root, up)
	if loop != nil {
		return nil, diag.WarnAt(reader, "The roots form a loop", "Each of these comes after the next: %s. So this block reads the state "+
			"as it is stored. If an output that it reads changes, this root is planned again afterwards.", strings.Join(loop, ", "))
	} else if !follows {
		return nil, nil
	}
	select {
	case <-up.planned:
	default:
		<-pl.pass.room
		<-up.planned
		pl.pass.room <- struct{}{}
	}
	if pl.waitFor(up); pl.heldUpBy != nil || ctx.Err() != nil {
		return nil, diag.Errorf("An upstream root has no plan", "This block reads root %s, which could not be planned.", name)
	}
	if pl.pass.options.Mode == plan.Destroy {
		return nil, nil
	}
	return up.outlook, nil
}

// followFormerLinks adds the edges that only a state still shows.
func (p *pass) followFormerLinks() {
	for _, r := range where(p.roots, func(r *root) bool { return r.outlook != nil }) {
		for _, link := range r.plan().Links {
			if link.Kind != plan.Former {
				continue
			}
			if _, loop := p.follow(r, p.byName[link.Root]); loop != nil && p.destroysAtOrAfter(r, link.Root) {
				r.note(diag.Warnf("The roots form a loop", "This root's state still reads %s, and each of these comes after the next: %s. "+
					"So its old objects, and its readers', go only after that root's changes. "+
					"If they must go first, leave that root out with -root.",
					link.Root, strings.Join(loop, ", ")))
			}
		}
	}
}

// destroysAtOrAfter reports whether a root or a reader of it, other than the named one, has destroys, or may have in a later round.
func (p *pass) destroysAtOrAfter(from *root, other string) bool {
	return slices.ContainsFunc(append(p.downstream(from), from), func(r *root) bool {
		return r.Name != other && r.outlook != nil && (r.plan().Changes.Totals().Destroy > 0 || len(r.plan().Changes.Deferred()) > 0)
	})
}

func (p *pass) exhibits() (all []plan.Root) {
	for _, r := range p.due() {
		var shown plan.Root
		if r.plan() != nil {
			shown = r.member.Exhibit()
		}
		shown.Name, shown.Dir, shown.Upstream, shown.Failed, shown.HeldUpBy = r.Name, r.Dir, namesOf(r.upstream), r.failed, r.heldUpBy
		all = append(all, shown)
	}
	return all
}

// close ends the roots of a pass that has applied nothing.
func (p *pass) close() {
	p.sideBySide(where(p.roots, func(r *root) bool { return r.project != nil }), func(r *root) {
		r.note(r.project.Close())
		r.showNotes()
	})
}
