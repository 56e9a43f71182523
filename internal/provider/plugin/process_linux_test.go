package plugin_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/host"
	"loam/internal/provider"
	"loam/internal/provider/plugin"
	"loam/internal/test/testenv"
)

// wrapped is the fake provider behind a script that notes each start.
type wrapped string

func wrap(t *testing.T, prelude string) wrapped {
	script := filepath.Join(t.TempDir(), "provider")
	program := testenv.ProviderPath(t, testenv.Mirror(t), fake.String())
	writeFile(t, script, fmt.Sprintf("#!/bin/sh\necho $$ >>\"$0.pids\"\n%s\nexec '%s'\n", prelude, program))
	return wrapped(script)
}

func (w wrapped) factory(t *testing.T, cache, hash string) *plugin.Factory {
	here, _ := host.OfProcess()
	return newFactory(t, plugin.Options{CacheDir: cache, Host: here, Locate: func(addr.Provider) (plugin.Package, error) {
		return plugin.Package{Path: string(w), Hash: hash}, nil
	}})
}

func (w wrapped) pids() (pids []int) {
	data, _ := os.ReadFile(string(w) + ".pids")
	for word := range strings.FieldsSeq(string(data)) {
		pid, _ := strconv.Atoi(word)
		pids = append(pids, pid)
	}
	return pids
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestSchemaCache(t *testing.T) {
	w, cache := wrap(t, ""), t.TempDir()
	expect := func(step, hash string, starts int) {
		t.Helper()
		before, f := len(w.pids()), w.factory(t, cache, hash)
		s, err := f.Schema(t.Context(), fake)
		if err != nil || s.Lookup(addr.Managed, "fake_object").Identity == nil ||
			!slices.Equal(s.Names(addr.Action), []string{"fake_notify"}) {
			t.Fatalf("%s: got %v, %v", step, s, err)
		}
		if got := len(w.pids()) - before; got != starts {
			t.Errorf("%s: the schema took %d processes", step, got)
		}
		if _, err := f.Start(t.Context(), fake); err != nil || len(w.pids()) != before+1 {
			t.Errorf("%s: %d processes in all, %v", step, len(w.pids())-before, err)
		}
		f.Close()
		if slices.ContainsFunc(w.pids(), alive) {
			t.Errorf("%s: a process outlived Close", step)
		}
	}
	expect("cold", "h1:a/b", 1)
	expect("warm", "h1:a/b", 0)
	files, _ := filepath.Glob(filepath.Join(cache, "*.schema"))
	good, _ := os.ReadFile(files[0])
	cut, changed := string(good[:len(good)/2]), strings.Replace(string(good), "size", "sise", 1)
	for name, damaged := range map[string]string{"cut": cut, "changed": changed} {
		writeFile(t, files[0], damaged)
		expect(name, "h1:a/b", 1)
		expect("mended", "h1:a/b", 0)
	}
	t.Setenv("A_TOKEN", "canary")
	expect("another environment", "h1:a/b", 1)
	t.Setenv("OLDPWD", "/elsewhere")
	expect("the same environment", "h1:a/b", 0)
	t.Chdir(t.TempDir())
	expect("another folder", "h1:a/b", 1)
	files, _ = filepath.Glob(filepath.Join(cache, "*"))
	if len(files) != 5 {
		t.Errorf("want one schema, three notes and what the program may start, got %q", files)
	}
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(file+string(data), "canary") {
			t.Errorf("%s holds a variable's value", file)
		}
	}
	expect("another package", "h1:c", 1)
	expect("no hash", "", 1)
	expect("still no hash", "", 1)
}

func TestProgramsOfAProviderSeeTheUsersEnvironment(t *testing.T) {
	w := wrap(t, `env >"$0.env"`)
	bare := host.New(t.TempDir(), []string{"PATH=" + os.Getenv("PATH")})
	f := newFactory(t, plugin.Options{Host: bare, Locate: func(addr.Provider) (plugin.Package, error) {
		return plugin.Package{Path: string(w)}, nil
	}})
	if _, err := f.Start(t.Context(), fake); err != nil {
		t.Fatal(err)
	}
	seen, _ := os.ReadFile(string(w) + ".env")
	text := string(seen)
	if !strings.Contains(text, "PATH=") || strings.Contains(text, "GOGC=") || strings.Contains(text, "TF_LOG_") {
		t.Errorf("they see:\n%s", text)
	}
}

func TestCrashIsExplained(t *testing.T) {
	r := start(t, fake)
	request := r.planCreate("fake_object", `{"name": "a", "fail_on": "create:crash"}`)
	reply, diags := r.Apply(t.Context(), request)
	r.fails(diags, "panic: create of a failed on demand")
	if !reply.Lost || !reply.Value.IsNull() {
		t.Errorf("got %#v", reply)
	}
	reply, diags = r.Apply(t.Context(), request)
	r.fails(diags, "before a call of ApplyResourceChange")
	if reply.Lost {
		t.Error("a call that was never sent is in doubt")
	}
}

func TestKillBreaksOffCalls(t *testing.T) {
	r := start(t, fake)
	wait := r.hold(func(request provider.ApplyRequest) (provider.Reply, diag.List) { return r.Apply(t.Context(), request) })
	r.factory.Kill()
	if reply, diags := wait(); !reply.Lost || !diags.HasErrors() {
		t.Errorf("got %#v, %v", reply, diags)
	}
	if _, err := r.factory.Start(t.Context(), fake); err == nil {
		t.Error("a provider was started after Kill")
	}
}

func TestProgramThatIsNoProvider(t *testing.T) {
	for w, want := range map[wrapped]string{
		wrap(t, "echo 'libfoo is missing' >&2; exit 1"):  "libfoo is missing",
		wrap(t, "echo '1|4|tcp|127.0.0.1:1|grpc'; exit"): "incompatible API version",
		wrapped(filepath.Join(t.TempDir(), "absent")):    "no such file",
	} {
		_, err := w.factory(t, "", "").Start(t.Context(), fake)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCloseEndsDescendantsThatHoldThePipes(t *testing.T) {
	w := wrap(t, `sleep 600 & echo $! >>"$0.pids"`)
	client, err := w.factory(t, "", "").Start(t.Context(), fake)
	if err != nil {
		t.Fatal(err)
	}
	client.Close()
	eventually(t, "both ended", func() bool { return len(w.pids()) == 2 && !slices.ContainsFunc(w.pids(), alive) })
}

func TestProviderDiesWithItsParent(t *testing.T) {
	if script := os.Getenv("PARENT_OF"); script != "" {
		_, err := wrapped(script).factory(t, "", "").Start(t.Context(), fake)
		fmt.Println("started", err)
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	w := wrap(t, "")
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), "PARENT_OF="+string(w), "TMPDIR="+t.TempDir())
	stdin, _ := parent.StdinPipe()
	defer stdin.Close()
	if line := awaitLine(t, parent, "started"); line != "started <nil>" {
		t.Fatal(line)
	}
	pid := w.pids()[0]
	if group, err := syscall.Getpgid(pid); err != nil || group == syscall.Getpgrp() {
		t.Errorf("the provider would get the terminal's signals: group %d, %v", group, err)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the provider ended", func() bool { return !alive(pid) })
}

func TestReattach(t *testing.T) {
	server := exec.Command(testenv.ProviderPath(t, testenv.Mirror(t), fake.String()), "-debug")
	server.Env = []string{"TF_LOG_SDK=off", "TMPDIR=" + t.TempDir()}
	setting := strings.ReplaceAll(awaitLine(t, server, "TF_REATTACH_PROVIDERS="), "'", "")
	for range 2 { // the second round shows that the first left the server running
		f := plugin.NewFactory(plugin.Options{Host: host.New("", []string{setting})})
		client, err := f.Start(t.Context(), fake)
		if err != nil || !slices.Equal(f.Reattached(), []addr.Provider{fake}) {
			t.Fatal(f.Reattached(), err)
		}
		client.Close()
		f.Kill()
	}
}

// awaitLine runs a program for the length of the test, and returns the first line of its output that has the prefix.
func awaitLine(t *testing.T, cmd *exec.Cmd, prefix string) string {
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, prefix) {
			return line
		}
	}
	t.Fatalf("%s never printed %q", cmd.Path, prefix)
	return ""
}
