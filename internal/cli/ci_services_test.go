//go:build unix

package cli_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"loam/internal/test/testenv"
)

func parseYAML[T any](c *checkout, name string) (parsed T) {
	c.check(yaml.NewDecoder(strings.NewReader(c.read(name))).Decode(&parsed))
	return parsed
}

// gitHub keeps a run's artifact and its comment in files, for a gh that knows only the calls that it should get.
type gitHub struct{ *checkout }

func startGitHub(c *checkout) service {
	c.write("bin/gh", `#!/bin/sh
case "$GH_TOKEN $*" in
  "token pr comment 7 --body-file "*) cp "$5" posted ;;
  "token run list --workflow plan.yml --commit abc "*) echo 42 ;;
  "token run download 42 --name plan") cp artifacts/plan/* . ;;
  *) exit 1 ;;
esac`)
	return gitHub{c}
}

func (g gitHub) plan() bool {
	g.check(os.RemoveAll(g.path("artifacts")))
	return g.run("plan")
}

func (g gitHub) apply() bool     { return g.run("apply") }
func (g gitHub) comment() string { return g.read("posted") }

func (g gitHub) run(job string) bool {
	type step struct {
		If, Uses, Run string
		Env, With     map[string]string
	}
	workflow := parseYAML[struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []step }
	}](g.checkout, ".github/workflows/"+job+".yml")
	contexts := strings.NewReplacer(
		"${{ github.token }}", "token", "${{ github.event.pull_request.number }}", "7", "${{ github.event.pull_request.head.sha }}", "abc")
	succeeds := true
	for _, s := range workflow.Jobs[job].Steps {
		isSaved := g.read("reviewed.plan") != ""
		conditions := map[string]bool{"": succeeds, "${{ !cancelled() && hashFiles('reviewed.plan') != '' }}": isSaved}
		switch runs, known := conditions[s.If]; {
		case !known:
			g.t.Fatalf("the stand-in does not know the condition %s", s.If)
		case !runs:
		case strings.HasPrefix(s.Uses, "actions/checkout@"):
			g.clean()
		case strings.HasPrefix(s.Uses, "actions/upload-artifact@"):
			g.write("artifacts/"+s.With["name"]+"/"+s.With["path"], g.read(s.With["path"]))
		default:
			env := maps.Clone(workflow.Env)
			for name, value := range s.Env {
				env[name] = contexts.Replace(value)
			}
			_, ok := g.shell(env, s.Run)
			succeeds = succeeds && ok
		}
	}
	return succeeds
}

// gitLab serves its API on loopback, with the artifacts of the last job that succeeded.
type gitLab struct {
	*checkout
	url string
}

func startGitLab(c *checkout) service {
	testenv.Need(c.t, "curl")
	testenv.Need(c.t, "jq")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch fmt.Sprint(r.Header.Get("Authorization"), " ", r.Method, " ", r.RequestURI) {
		case "Bearer token POST /projects/3/merge_requests/7/notes":
			c.write("posted", r.PostFormValue("body"))
		case "Bearer token GET /projects/3/repository/commits/abc/merge_requests":
			_, _ = io.WriteString(w, `[{"iid": 6, "state": "closed"}, {"iid": 7, "state": "merged"}]`)
		case "Bearer token GET /projects/3/jobs/artifacts/refs%2Fmerge-requests%2F7%2Fhead/raw/reviewed.plan?job=plan":
			_, _ = io.WriteString(w, c.read("artifacts/reviewed.plan"))
		default:
			http.NotFound(w, r)
		}
	}))
	c.t.Cleanup(server.Close)
	return gitLab{c, server.URL}
}

type gitLabJob struct {
	Script      []string
	AfterScript []string `yaml:"after_script"`
	Artifacts   struct{ Paths []string }
}

type gitLabPipeline struct {
	Variables   map[string]string
	Plan, Apply gitLabJob
}

func (g gitLab) pipeline() gitLabPipeline {
	return parseYAML[gitLabPipeline](g.checkout, ".gitlab-ci.yml")
}
func (g gitLab) plan() bool  { return g.perform(g.pipeline().Plan, "CI_MERGE_REQUEST_IID", "7") }
func (g gitLab) apply() bool { return g.perform(g.pipeline().Apply, "CI_COMMIT_SHA", "abc") }

func (g gitLab) comment() string { return g.read("posted") }

func (g gitLab) perform(job gitLabJob, name, value string) bool {
	g.clean()
	env := map[string]string{"CI_API_V4_URL": g.url, "CI_PROJECT_ID": "3", "API_TOKEN": "token", name: value}
	for name, value := range g.pipeline().Variables {
		env[name] = os.Expand(value, func(name string) string { return env[name] })
	}
	_, ok := g.shell(env, job.Script...)
	g.shell(env, job.AfterScript...)
	for _, path := range job.Artifacts.Paths {
		if ok {
			g.write("artifacts/"+path, g.read(path))
		}
	}
	return ok
}

// atlantis keeps its checkout between a plan and its apply, and comments with what the last step printed.
type atlantis struct {
	*checkout
	printed string
}

func startAtlantis(c *checkout) service { return &atlantis{checkout: c} }

func (a *atlantis) plan() bool      { return a.run("plan") }
func (a *atlantis) apply() bool     { return a.run("apply") }
func (a *atlantis) comment() string { return a.printed }

func (a *atlantis) run(stage string) (ok bool) {
	settings := parseYAML[struct {
		Repos     []struct{ Workflow string }
		Workflows map[string]map[string]struct{ Steps []struct{ Run string } }
	}](a.checkout, "repos.yaml")
	for _, step := range settings.Workflows[settings.Repos[0].Workflow][stage].Steps {
		if a.printed, ok = a.shell(map[string]string{"WORKSPACE": "default", "PLANFILE": a.path("default.tfplan")}, step.Run); !ok {
			break
		}
	}
	return ok
}
