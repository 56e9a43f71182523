package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"loam/internal/cli"
	"loam/internal/diag"
	"loam/internal/estate"
	"loam/internal/estate/layout"
	"loam/internal/host"
	"loam/internal/project"
	"loam/internal/state/history"
	"loam/workers/internal/checkout"
	"loam/workers/internal/depot"
)

// RunID names a run, in Temporal and in the depot.
type RunID string

var runForm = regexp.MustCompile(`^\d{8}-\d{6}-[a-z2-7]{8}$`)

// NewRunID returns one that sorts by time.
func NewRunID() RunID {
	return RunID(time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]))
}

// IsValid reports whether NewRunID could have made it.
func (r RunID) IsValid() bool { return runForm.MatchString(string(r)) }

// Work is the folder of all that is deleted when the run ends. The rest of its items serve attach.
func (r RunID) Work() string { return string(r) + "/work" }

// Settings names what each of the run's units needs.
func (r RunID) Settings() Item[Settings] { return Item[Settings](r.Work() + "/settings") }

// Order names what the run is to do.
func (r RunID) Order() Item[cli.Order] { return Item[cli.Order](r.Work() + "/order") }

// Live is the folder of the units' Glimpses.
func (r RunID) Live() string { return r.Work() + "/live" }

// Cancelled names an item that is there once the run has been.
func (r RunID) Cancelled() Item[bool] { return Item[bool](string(r) + "/cancelled") }

// Ended names an item that is there once none of the run's units is at work, or will be.
func (r RunID) Ended() Item[bool] { return Item[bool](string(r) + "/ended") }

// Feed is the folder of the run's pages.
func (r RunID) Feed() string { return string(r) + "/feed" }

// Page names a page of the feed. They count from zero, without gaps.
func (r RunID) Page(number int) Item[Page] {
	return Item[Page](fmt.Sprintf("%s/%08d", r.Feed(), number))
}

// Answer names that to a question, which it is bound to by its number and its words.
func (r RunID) Answer(q Question) Item[Answer] {
	return Item[Answer](fmt.Sprintf("%s/answers/%d-%.8x", r, q.Number, sha256.Sum256([]byte(q.Text+q.Detail))))
}

// Settings say where a run's estate is, and how its roots run.
type Settings struct {
	Run        RunID
	Repository string // its identity
	Commit     string
	Dir        string // of the estate, below the repository's top
	User       string

	Choice      layout.Choice // its revision is a commit
	RootsAtOnce int
	Environment []string // the client's variables that IsPassedOn
	Encryption  []byte   // see EncryptionOf
	Assignments []Assignment
	Parallelism []string
	LockTimeout time.Duration
	Command     history.Command
	// Patience is how long a worker may be silent before another takes over.
	Patience time.Duration
}

// Assignment is a -var, or a -var-file with its content.
type Assignment struct {
	Text    string
	Content *string
}

// EncryptionOf returns a digest of TF_ENCRYPTION, or nil. That does not travel, since it holds keys and may name programs.
func EncryptionOf(h host.Host) []byte {
	text := strings.TrimSpace(h.Getenv("TF_ENCRYPTION"))
	if text == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

// IsPassedOn reports whether a variable, given as NAME=VALUE, goes from a client to the workers.
func IsPassedOn(pair string) bool {
	return strings.HasPrefix(pair, "TF_VAR_") || strings.HasPrefix(pair, "TF_WORKSPACE=")
}

// Open checks the commit out, and returns the host in its top folder, with the estate's options there.
func (s Settings) Open(
	ctx context.Context, d *depot.Depot, copies checkout.Copies,
) (top host.Host, options estate.Options, diags diag.List) {
	if s.Repository != copies.Identity || !filepath.IsLocal(cmp.Or(s.Dir, ".")) {
		return top, options, diag.Errorf("A worker refuses the run", "It serves %s, and the run is for another folder.", copies.Identity)
	}
	tenant := checkout.Tenant{Name: string(s.Run), Commit: s.Commit, HasGone: func(other string) bool {
		_, err := RunID(other).Ended().Read(ctx, d)
		return err == nil
	}}
	if s.Choice.Since != nil {
		tenant.Others = []string{*s.Choice.Since}
	}
	top, err := copies.Of(ctx, tenant)
	if err == nil {
		options, err = s.options(top)
	}
	return top, options, diag.FromError("A worker cannot fetch the estate", err)
}

func (s Settings) options(h host.Host) (options estate.Options, err error) {
	environ := h.Environ()
	for _, pair := range s.Environment {
		if IsPassedOn(pair) {
			environ = append(environ, pair)
		}
	}
	dir := h.Abs(s.Dir)
	options = estate.Options{Choice: s.Choice, RootsAtOnce: s.RootsAtOnce, Options: project.Options{
		Host: host.New(dir, environ), StartDir: dir, ConfigDir: ".", Command: s.Command, LockTimeout: s.LockTimeout, Roams: true,
	}}
	for _, a := range s.Assignments {
		options.Assignments = append(options.Assignments, project.Assignment{Text: a.Text, IsFile: a.Content != nil, Content: a.Content})
	}
	for _, text := range s.Parallelism {
		if err := options.Parallelism.Set(text); err != nil {
			return options, err
		}
	}
	return options, nil
}
