// Package farm starts, on loopback, the servers that workers need in a test.
package farm

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/proto"

	"loam/internal/cli"
	"loam/internal/host"
	"loam/internal/test/backendtest/servers"
	"loam/internal/test/testenv"
	"loam/workers/internal/command"
)

// Programs is for testscript.Main, so that a test's binary is both programs and is linked once.
func Programs() map[string]func() {
	return map[string]func(){
		"loam": func() { os.Exit(cli.Main(os.Args[1:])) },
		"loam-worker": func() {
			h, _ := host.OfProcess()
			os.Exit(command.Run(h, os.Chdir, os.Args[1:]))
		},
	}
}

// Farm is Temporal's development server, and moto with the bucket "states".
type Farm struct {
	S3     string // its URL
	Client client.Client
	Dir    string // has Temporal's log, and its data if that is durable

	t          testing.TB
	port, file string
	server     *exec.Cmd
}

// Start returns once both answer. With durable, Temporal keeps its data in a file, and so can be restarted.
func Start(t testing.TB, durable bool) *Farm {
	t.Helper()
	f := &Farm{t: t, port: testenv.FreePort(t), Dir: t.TempDir()}
	if durable {
		f.file = filepath.Join(f.Dir, "temporal.db")
	}
	f.StartTemporal()
	f.S3 = servers.S3(t)("any").Settings["endpoints"].GetAttr("s3").AsString()
	var err error
	f.Client, err = client.NewLazyClient(client.Options{
		HostPort: "127.0.0.1:" + f.port, Logger: log.NewStructuredLogger(slog.New(slog.NewTextHandler(io.Discard, nil))),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Client.Close)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := f.Client.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
		if err == nil {
			return f
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// StartTemporal starts the server, also after KillTemporal.
func (f *Farm) StartTemporal() {
	f.server = exec.Command(testenv.Need(f.t, "temporal"), "server", "start-dev", "--headless", "--ip=127.0.0.1", "--port="+f.port,
		"--db-filename="+f.file, "--disable-config-file", "--disable-config-env")
	f.server.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	output, err := os.OpenFile(filepath.Join(f.Dir, "temporal.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		f.t.Fatal(err)
	}
	defer output.Close()
	f.server.Stdout, f.server.Stderr = output, output
	testenv.Serve(f.t, f.server, f.port)
}

// KillTemporal is kill -9.
func (f *Farm) KillTemporal() {
	for f.server.Process.Kill() == nil { // it fails once the process has ended, and so has freed its port
		time.Sleep(10 * time.Millisecond)
	}
}

// TemporalPID is that of the server's present process.
func (f *Farm) TemporalPID() int { return f.server.Process.Pid }

// Env returns the variables of a client or a worker, given the depot's folder or URL.
func (f *Farm) Env(store string) []string {
	return []string{
		"TEMPORAL_ADDRESS=127.0.0.1:" + f.port, "LOAM_WORKER_STORE=" + store, "LOAM_WORKER_KEY=the workers of a test share this key",
		"AWS_ENDPOINT_URL=" + f.S3, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
		"AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1", "NO_COLOR=1", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// Histories returns the bytes of the histories of the workflows that a query finds, with their payloads as the server has them.
func (f *Farm) Histories(ctx context.Context, query string) (all []byte, err error) {
	for token := []byte(nil); ; {
		page, err := f.Client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, NextPageToken: token})
		if err != nil {
			return nil, err
		}
		for _, workflow := range page.Executions {
			all = fmt.Appendln(all, workflow.Execution.WorkflowId)
			for events := f.Client.GetWorkflowHistory(ctx, workflow.Execution.WorkflowId, "", false, 0); events.HasNext(); {
				event, err := events.Next()
				if err == nil {
					all, err = proto.MarshalOptions{}.MarshalAppend(all, event)
				}
				if err != nil {
					return nil, err
				}
			}
		}
		if token = page.NextPageToken; len(token) == 0 {
			return all, nil
		}
	}
}
