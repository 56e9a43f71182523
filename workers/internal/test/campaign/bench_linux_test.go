package campaign

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"loam/internal/test/backendtest/servers"
	"loam/workers/internal/test/farm"
)

// BenchmarkWaiting applies 16 roots, each with one create that takes 30 s, on workers that have room for two roots each.
func BenchmarkWaiting(b *testing.B) {
	f := farm.Start(b, true)
	for _, workers := range []int{1, 4} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				c := emptyCrew(b, f)
				for index := range 16 {
					root := fmt.Sprint("r", index)
					kind, arguments := c.Backend(root)
					c.write(filepath.Join(c.dir, root, "main.tf"),
						fmt.Sprintf(requirements+`resource "fake_object" "slow" { name = %q }`, kind, arguments, root))
				}
				c.write(filepath.Join(string(c.cloud), "delay.create"), "30s")
				c.commit()
				c.hire(workers, "-root-parallelism=2")
				b.StartTimer()
				c.must("loam-worker", "apply", "-auto-approve")
			}
		})
	}
}

// BenchmarkCost creates the layers and then plans them, and says what each process has spent for each root.
// With states on moto the store is there too, and its requests are counted. With states on PostgreSQL it is a folder.
func BenchmarkCost(b *testing.B) {
	for _, size := range []struct {
		states string
		roots  int
	}{{"s3", 25}, {"s3", 100}, {"pg", 100}, {"pg", 300}, {"pg", 1000}} {
		b.Run(fmt.Sprintf("%s/roots=%d", size.states, size.roots), func(b *testing.B) {
			for range b.N {
				m := &meter{crew: emptyCrew(b, farm.Start(b, true)), b: b, roots: size.roots}
				backend := m.Backend
				if size.states == "s3" {
					m.countStore()
				} else {
					address := servers.Postgres(b)("any").Settings["conn_str"].AsString()
					backend = func(root string) (string, string) {
						return "pg", fmt.Sprintf("conn_str = %q\nschema_name = \"%s\"", address, root)
					}
				}
				newLayers(size.roots, rand.New(rand.NewPCG(1, 2))).commit(m.crew, shape{plain: 1, early: 1}, backend)
				m.measure("apply", "-auto-approve")
				m.measure("plan", "-detailed-exitcode")
			}
		})
	}
}

type meter struct {
	*crew
	b     *testing.B
	roots int

	requests, written, read atomic.Int64 // of the store
}

func (m *meter) countStore() {
	moto, err := url.Parse(m.farm.S3)
	m.check(err)
	proxy := httputil.NewSingleHostReverseProxy(moto)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // a client has stopped waiting
	proxy.ModifyResponse = func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		m.requests.Add(1)
		m.written.Add(response.Request.ContentLength)
		m.read.Add(int64(len(body)))
		response.Body = io.NopCloser(bytes.NewReader(body))
		return err
	}
	server := httptest.NewServer(proxy)
	m.Cleanup(server.Close)
	m.env = append(m.env, "LOAM_WORKER_STORE=s3://states/runs?endpoint="+server.URL)
}

// measure gives the run to a worker whose queue has no root, and only then starts the one that does the units.
func (m *meter) measure(args ...string) {
	m.workers = nil
	m.hire(1, "-queue=none")
	conductor, server, began := m.workers[0], m.cpuOf(m.farm.TemporalPID()), time.Now()
	client := m.start("loam-worker", append(args, "-var=secret=none")...)
	m.awaitPrinted(conductor, "conduct, try 1")
	m.hire(1)
	if <-client.ended; client.err != nil {
		m.Fatalf("%v: %v\n%s", args, client.err, client.printed())
	}
	wall := time.Since(began)
	run := m.runOf(client)
	m.check(m.farm.Client.GetWorkflow(m.Context(), "loam/"+run, "").Get(m.Context(), nil))
	server = m.cpuOf(m.farm.TemporalPID()) - server
	total := func(unit string, value float64) { m.b.ReportMetric(value, args[0]+"-"+unit) }
	each := func(unit string, value float64) { total(unit+"/root", value/float64(m.roots)) }
	for name, p := range map[string]*process{"conductor": conductor, "worker": m.workers[1], "client": client} {
		p.end(syscall.SIGINT)
		each(name+"-ms", (p.ProcessState.UserTime()+p.ProcessState.SystemTime()).Seconds()*1000) // with its providers and Git
		total(name+"-MB", float64(p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1000)
	}
	each("temporal-ms", server.Seconds()*1000)
	total("s", wall.Seconds())
	workflows, events, size := m.histories(run)
	each("workflows", workflows)
	each("events", events)
	each("history-kB", size/1000)
	if requests := m.requests.Swap(0); requests > 0 {
		each("requests", float64(requests))
		each("written-kB", float64(m.written.Swap(0))/1000)
		each("read-kB", float64(m.read.Swap(0))/1000)
	}
}

var afterName = regexp.MustCompile(`\) (.*)`)

// cpuOf returns the user and system time of a process that goes on.
func (c *crew) cpuOf(pid int) (spent time.Duration) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	c.check(err)
	for field := range slices.Values(strings.Fields(string(afterName.FindSubmatch(stat)[1]))[11:13]) {
		ticks, err := strconv.Atoi(field)
		c.check(err)
		spent += time.Duration(ticks) * 10 * time.Millisecond
	}
	return spent
}

func (m *meter) histories(run string) (workflows, events, size float64) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowId STARTS_WITH 'loam/%s'", run)}
	for {
		page, err := m.farm.Client.ListWorkflow(m.Context(), request)
		m.check(err)
		for _, workflow := range page.Executions {
			workflows, events, size = workflows+1, events+float64(workflow.HistoryLength), size+float64(workflow.HistorySizeBytes)
		}
		if request.NextPageToken = page.NextPageToken; len(request.NextPageToken) == 0 {
			return workflows, events, size
		}
	}
}
