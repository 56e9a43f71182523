package moduletest

import (
	"fmt"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/view"
	"loam/internal/view/style"
)

type streamReporter struct{ stream *view.Stream }

func (s *streamReporter) Begin(files []*File) {
	abstract, count := map[string][]string{}, 0
	for _, f := range files {
		abstract[f.Path], count = []string{}, count+len(f.Runs)
		for _, r := range f.Runs {
			abstract[f.Path] = append(abstract[f.Path], r.Name)
		}
	}
	found := "Found " + style.Count(len(files), "file") + " and " + style.Count(count, "run block")
	s.stream.Message("test_abstract", found, view.Fields{"test_abstract": abstract})
}

func (s *streamReporter) File(f *File, progress Progress, diags diag.List) {
	file := view.Fields{"path": f.Path, "progress": progress}
	if progress == Complete {
		file["status"] = f.Status.String()
	}
	s.stream.Message("test_file", f.Path+"... "+wordFor(progress, f.Status), view.Fields{"@testfile": f.Path, "test_file": file})
	s.stream.DiagnosticsWith(diags, view.Fields{"@testfile": f.Path})
}

func (r *Run) labels() view.Fields { return view.Fields{"@testfile": r.file.Path, "@testrun": r.Name} }

func (s *streamReporter) about(r *Run, level, kind, text string, content view.Fields) {
	fields := r.labels()
	fields["@level"], fields[kind] = level, content
	s.stream.Message(kind, text, fields)
}

func (s *streamReporter) Run(r *Run, progress Progress) {
	run := view.Fields{"path": r.file.Path, "run": r.Name, "progress": progress}
	if progress == Complete {
		run["status"] = r.Status.String()
	} else {
		run["elapsed"] = 0
	}
	s.about(r, "info", "test_run", fmt.Sprintf("  %q... %s", r.Name, wordFor(progress, r.Status)), run)
	if progress != Complete {
		return
	}
	if r.shown != nil {
		noun, content, err := r.shown.fields()
		s.stream.DiagnosticsWith(cannotShow(err), r.labels())
		if err == nil {
			s.about(r, "info", "test_"+noun, "The run's "+noun, content)
		}
	}
	s.stream.DiagnosticsWith(r.Diagnostics, r.labels())
}

type failedResource struct {
	Instance   string          `json:"instance"`
	DeposedKey addr.DeposedKey `json:"deposed_key,omitempty"`
}

func failedResources(objects []addr.Object) []failedResource {
	failed := make([]failedResource, len(objects))
	for i, at := range objects {
		failed[i] = failedResource{at.Instance.String(), at.Deposed}
	}
	return failed
}

func (s *streamReporter) CleanUp(left Leftovers, diags diag.List) {
	if !left.isEmpty() {
		s.about(left.Run, "error", "test_cleanup", "Objects of "+left.Run.address()+" still exist. Destroy them by hand.",
			view.Fields{
				"failed_resources": failedResources(left.Objects), "loam_in_doubt": failedResources(left.InDoubt),
				"loam_state_path": left.StatePath,
			})
	}
	s.stream.DiagnosticsWith(diags, left.Run.labels())
}

func (s *streamReporter) End(status Status, t Tally) {
	s.stream.Message("test_summary", verdict(status)+" "+t.counts(), view.Fields{"test_summary": view.Fields{
		"status": status.String(), "passed": t[Pass], "failed": t[Fail], "errored": t[Error], "skipped": t[Skip],
	}})
}
