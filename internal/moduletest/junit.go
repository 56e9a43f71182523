package moduletest

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"

	"loam/internal/view"
	"loam/internal/view/diagview"
	"loam/internal/view/style"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Stderr   string      `xml:"system-err,omitempty"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Class     string        `xml:"classname,attr"`
	Seconds   float64       `xml:"time,attr,omitempty"`
	Timestamp string        `xml:"timestamp,attr,omitempty"`
	Skipped   *junitMessage `xml:"skipped"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
	Stderr    string        `xml:"system-err,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

// JUnit returns the report of a suite that has run, with a testsuite for each file.
func (s *Suite) JUnit(sources view.Sources) ([]byte, error) {
	report := struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}{}
	for _, f := range s.Files {
		tally := tallyOf(f)
		suite := junitSuite{
			Name: f.Path, Tests: len(f.Runs), Skipped: tally[Skip] + tally[Pending], Failures: tally[Fail], Errors: tally[Error],
			Stderr: plainText(diagview.Describe(f.diags.List(), sources)),
		}
		for _, r := range f.Runs {
			suite.Cases = append(suite.Cases, junitCaseOf(r, plainText(diagview.Describe(r.Diagnostics, sources))))
		}
		report.Suites = append(report.Suites, suite)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}

func junitCaseOf(r *Run, diagnostics string) junitCase {
	c := junitCase{Name: r.Name, Class: r.file.Path, Seconds: r.Elapsed.Round(time.Millisecond).Seconds()}
	if !r.Started.IsZero() {
		c.Timestamp = r.Started.UTC().Format(time.RFC3339)
	}
	switch {
	case r.Status == Pass:
		c.Stderr = diagnostics
	case r.Status == Error:
		c.Error = &junitMessage{"Encountered an error", diagnostics}
	case len(r.Failures) > 0:
		c.Failure = &junitMessage{fmt.Sprintf("%d of %d assertions failed: %s",
			len(r.Failures), len(r.Asserts), r.Failures[0]), diagnostics}
	case r.Status == Fail:
		c.Failure = &junitMessage{"Test run failed", diagnostics}
	default:
		c.Skipped = &junitMessage{Message: "An earlier error or an interrupt kept this run from starting"}
	}
	return c
}

func plainText(described []diagview.Diagnostic) string {
	var text strings.Builder
	for _, d := range described {
		text.WriteString(d.Text(style.Style{}))
	}
	return text.String()
}
