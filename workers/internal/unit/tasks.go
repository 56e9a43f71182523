package unit

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loam/internal/diag"
	"loam/internal/estate/layout"
	"loam/internal/project"
	"loam/internal/view/jsonview"
	"loam/workers/internal/wire"
)

const untilCancelled = 100 * 365 * 24 * time.Hour

// survey looks at the queue's roots with this worker's variables, which may hold what no other worker has.
func (u *unit) survey(ctx context.Context) diag.List {
	var roots []*layout.Root
	for _, name := range u.Survey.Roots {
		root, diags := u.rootNamed(name)
		if roots = append(roots, root); diags != nil {
			return diags
		}
	}
	since := u.estate.Choice.Since
	u.result.Surveys = layout.SurveyEach(ctx, roots, since != nil)
	if since == nil {
		return nil
	}
	changed, diags := u.estate.layout.ChangedSince(since).Sift(ctx, roots)
	for _, root := range changed {
		u.result.Changed = append(u.result.Changed, root.Name)
	}
	return diags
}

func (u *unit) perform(ctx context.Context) diag.List {
	switch {
	case u.Behind != nil:
		return u.lookBehind(ctx)
	case u.Plan != nil:
		return u.plan(ctx)
	case u.Rejoin != nil:
		return u.rejoin(ctx)
	case u.Seal != nil:
		return u.seal(ctx)
	}
	m, diags := u.project.Recall(ctx, u.memory)
	switch {
	case diags != nil:
	case u.Judge != nil || u.Expect != nil:
		diags = u.judge(ctx, m)
	case u.Check != nil:
		diags = u.check(ctx, m)
	case u.Accept != nil:
		diags = u.accept(ctx, m)
	case u.Step != nil:
		u.listFiles()
		u.result.Progress, diags = m.StepAlone(ctx, *u.Step, u.trail)
	}
	return diags
}

func (u *unit) rejoin(ctx context.Context) diag.List {
	part := u.Rejoin
	file, diags := u.project.DecodePlan(ctx, part.Path, part.Data)
	if diags.HasErrors() {
		return diags
	}
	m, diags := u.project.RejoinAtCommit(ctx, file, part.Asked, part.Environment)
	if diags == nil {
		diags = m.LoadSchemas(ctx)
	}
	if diags == nil {
		u.listFiles()
		u.result.Draft, diags = m.Draft()
	}
	return diags
}

func (u *unit) seal(ctx context.Context) (diags diag.List) {
	file := *u.memory[len(u.memory)-1].Draft.File
	file.Plan, file.Diagnostics, file.Environment = file.RefusedBy(u.Seal.Refused), u.Seal.Diagnostics, u.Seal.Environment
	u.result.Sealed, diags = u.project.SealFile(ctx, &file)
	return diags
}

func (u *unit) judge(ctx context.Context, m *project.Member) diag.List {
	diags := m.LoadSchemas(ctx)
	switch {
	case diags != nil:
	case u.Expect != nil:
		diags = m.Expect(ctx, u.Expect.Path, u.Expect.Part, u.Expect.Approves)
	default:
		gates := *u.Judge
		gates.WriteJSON, gates.PolicyHost = jsonview.Plan, new(u.estate.here.With("LOAM_ROOT", u.id.Root))
		if diags = u.checkPolicies(gates.Policies); diags == nil {
			diags = m.Judge(ctx, gates)
		}
	}
	u.result.Refused = m.Planned().Refused
	return diags
}

// checkPolicies keeps a client from running a program of its own choice beside this worker's credentials.
func (u *unit) checkPolicies(policies []project.Policy) diag.List {
	for _, policy := range policies {
		program := policy[0]
		isRelative := strings.Contains(program, "/") && !filepath.IsAbs(program)
		isOfRepository := isRelative && filepath.IsLocal(filepath.Join(u.estate.Dir, program))
		if !isOfRepository && !slices.Contains(u.Policies, program) {
			return diag.Errorf("A policy could not be run", "A worker runs a policy only from the repository, as in -policy=./check.sh, "+
				"or one that it was started with. Nothing has been applied. To allow this one, start the workers of the queue %q with "+
				"-allow-policy=%s.", u.Worker.Queue, program)
		}
	}
	return nil
}

func (u *unit) check(ctx context.Context, m *project.Member) diag.List {
	if u.memory[len(u.memory)-1].Draft.Writes {
		if diags := m.Lock(ctx); diags != nil {
			return diags
		}
		u.result.HasDoubts = m.HasDoubts()
	}
	return m.CheckFresh(ctx, func(root string) bool { return slices.Contains(u.Check.InRun, root) })
}

// accept cannot wait for a person under the lock. So it names its question, and another unit brings the answer to those very words.
func (u *unit) accept(ctx context.Context, m *project.Member) diag.List {
	u.console.Answerer = func(_ context.Context, _ *wire.Console, question project.Question) (string, error) {
		if question == u.Accept.Asked {
			return u.Accept.Answer, nil
		}
		u.result.Question = &question
		return "", errors.New("nobody has answered")
	}
	if diags := m.Lock(ctx); diags != nil {
		return diags
	}
	return m.AcceptDoubts(ctx, u.Accept.Duplicates)
}
