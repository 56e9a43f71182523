package layout

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"loam/internal/diag"
	"loam/internal/project"
)

// refuseDroppedRecords makes a root incomplete where an init in another data folder may have given it another state.
// Only a root that has no record of its own is in doubt.
func (l *Layout) refuseDroppedRecords(ctx context.Context) {
	type sighting struct {
		root   *Root
		record *project.BackendRecord
		dir    string // real
	}
	inUse, takenUp, doubts := map[string]bool{}, map[string]bool{}, []sighting(nil)
	for _, r := range l.Roots {
		inUse[r.Options.Host.Real(r.dataDir())] = true
	}
	for _, r := range l.Roots {
		for _, dir := range r.otherDataDirs() {
			realDir := r.Options.Host.Real(dir)
			if inUse[realDir] || r.Place == "" {
				continue
			}
			switch record := project.BackendRecordIn(ctx, r.Options, r.BackendConfig, dir); {
			case record == nil:
			case record.Place == r.Place:
				takenUp[realDir] = takenUp[realDir] || record.Telling
			case !project.HasBackendRecord(r.Options, r.dataDir()):
				doubts = append(doubts, sighting{r, record, realDir})
			}
		}
	}
	for _, d := range doubts {
		r := d.root
		wouldStand := d.record.FitsBlock && len(r.BackendConfig) == 0
		wasOfOneRoot := filepath.Base(filepath.Dir(d.dir)) == ownDataDirs // which may have left the estate
		if wouldStand || !takenUp[d.dir] && !wasOfOneRoot {
			r.OnlyUnset, r.Incomplete = false, append(r.Incomplete, diag.Errorf("Initialised with another backend",
				"%s records an init with other backend settings, which may hold this root's state. Give those settings as "+
					"backend_config in %s. If they are out of date, delete that file.",
				r.fromEstate(hcl.Range{Filename: d.record.File}).Filename, settingsFile)...)
		}
	}
}

func (r *Root) dataDir() string { return cmp.Or(r.Options.DataDir, usualDataDir(&r.Options)) }

// otherDataDirs returns those that the root may have had: alone, without TF_DATA_DIR, or under another name.
func (r *Root) otherDataDirs() []string {
	usual := usualDataDir(&r.Options)
	dirs := slices.Compact([]string{usual, defaultDataDir})
	own, _ := os.ReadDir(r.Options.Host.Path(filepath.Join(usual, ownDataDirs))) // most often there is no such folder
	for _, entry := range own {
		dirs = append(dirs, filepath.Join(usual, ownDataDirs, entry.Name()))
	}
	return dirs
}

// SteeredByDataDirs names the roots to which a recorded backend or a selected workspace gives another state than a fresh checkout would.
func (l *Layout) SteeredByDataDirs(ctx context.Context) (names []string) {
	isSteered := make([]bool, len(l.Roots))
	sideBySide(runtime.GOMAXPROCS(0), len(l.Roots), func(i int) {
		r, fresh := l.Roots[i], l.Roots[i].Options
		fresh.DataDir, fresh.UsualDataDir = filepath.Join(defaultDataDir, "none"), ""
		isSteered[i] = project.PlaceOf(ctx, r.Options, r.BackendConfig) != project.PlaceOf(ctx, fresh, r.BackendConfig)
	})
	for i, r := range l.Roots {
		if isSteered[i] {
			names = append(names, r.Name)
		}
	}
	return names
}
