package layout

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/host"
	"loam/internal/project"
)

const (
	defaultDataDir = ".terraform"
	ownDataDirs    = "roots" // in a data folder that roots would share, it holds one for each
)

// giveOptions says how each root's project is opened.
func (l *Layout) giveOptions() {
	users := map[string]int{} // of each data folder and variable file
	for _, r := range l.Roots {
		r.Options, r.BackendConfig, r.hasSettings = l.base, r.given.backendConfig, l.settings.text != nil
		r.Queue = r.given.queue
		o, dir := &r.Options, l.base.Host.Abs(r.Dir)
		o.Host = host.New(dir, slices.Concat(l.base.Host.Environ(), r.given.env, []string{"PWD=" + dir}))
		o.StartDir, o.ConfigDir, o.InWorkspace = dir, ".", cmp.Or(r.given.workspace, o.InWorkspace)
		o.Assignments = r.assignments(l.base.Assignments)
		users[o.Host.Real(usualDataDir(o))]++
		for _, a := range o.Assignments {
			if a.IsFile {
				users[o.Host.Abs(a.Text)]++
			}
		}
	}
	for _, r := range l.Roots {
		o := &r.Options
		if users[o.Host.Real(usualDataDir(o))] > 1 {
			o.UsualDataDir = usualDataDir(o)
			o.DataDir = filepath.Join(o.UsualDataDir, ownDataDirs, fileName(r.Name))
		}
		for i, a := range o.Assignments {
			o.Assignments[i].Shared = !a.IsFile || users[o.Host.Abs(a.Text)] > 1
		}
	}
}

func usualDataDir(o *project.Options) string {
	return cmp.Or(o.UsualDataDir, o.DataDir, o.Host.Getenv("TF_DATA_DIR"), defaultDataDir)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// fileName differs for any two names, even on a disk that ignores case.
func fileName(name string) string {
	return fmt.Sprintf("%.40s-%.4x", unsafeInName.ReplaceAllString(name, "_"), sha256.Sum256([]byte(name)))
}

// assignments lists the weakest first: var_files, vars, and the command line.
func (r *Root) assignments(commandLine []project.Assignment) (all []project.Assignment) {
	for _, file := range r.given.varFiles {
		all = append(all, project.Assignment{Text: file, IsFile: true})
	}
	for _, name := range slices.Sorted(maps.Keys(r.given.vars)) {
		place := r.given.placeOf("vars")
		place.Filename = r.fromRoot(place.Filename)
		all = append(all, project.Assignment{Text: name, Expr: hcl.StaticExpr(r.given.vars[name], place)})
	}
	for _, a := range commandLine {
		if a.IsFile {
			a.Text = r.fromRoot(a.Text)
		}
		all = append(all, a)
	}
	return all
}
