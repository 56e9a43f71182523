package view

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"loam/internal/test/testenv"
)

// browser drives one tab of headless Chromium through the DevTools protocol, over pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	lastID   int

	requests []string // every URL that the page has asked for
	problems []string // exceptions, and what the page's policy has refused
}

type devtoolsMessage struct {
	ID     int
	Method string
	Error  json.RawMessage
	Params struct{ Request struct{ URL string } }
	Result struct {
		TargetID, SessionID string
		Result              struct{ Value string }
		ExceptionDetails    json.RawMessage
	}
}

func startBrowser(t *testing.T) *browser {
	profile := t.TempDir()
	cmd := exec.Command(testenv.Need(t, "chromium"), "--headless", "--remote-debugging-pipe",
		"--window-size=1400,900", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // Chromium refuses root otherwise
	}
	theirInput, commands, err := os.Pipe()
	check(t, err)
	replies, theirOutput, err := os.Pipe()
	check(t, err)
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	check(t, cmd.Start())
	check(t, theirInput.Close())
	check(t, theirOutput.Close())
	check(t, replies.SetReadDeadline(time.Now().Add(3*time.Minute)))
	t.Cleanup(func() {
		_ = commands.Close() // which tells Chromium to end
		_ = cmd.Wait()
		_ = replies.Close()
	})
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call("Target.createTarget", Fields{"url": "about:blank"}).Result.TargetID
	b.session = b.call("Target.attachToTarget", Fields{"targetId": tab, "flatten": true}).Result.SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", Fields{})
	}
	return b
}

func (b *browser) call(method string, params Fields) devtoolsMessage {
	b.t.Helper()
	b.lastID++
	command := Fields{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, err := json.Marshal(command)
	check(b.t, err)
	_, err = b.commands.Write(append(encoded, 0))
	check(b.t, err)
	return b.await(func(m devtoolsMessage) bool { return m.ID == b.lastID })
}

func (b *browser) await(wanted func(devtoolsMessage) bool) devtoolsMessage {
	b.t.Helper()
	for {
		text, err := b.replies.ReadBytes(0)
		check(b.t, err)
		var m devtoolsMessage
		check(b.t, json.Unmarshal(text[:len(text)-1], &m))
		switch {
		case m.Error != nil || m.Result.ExceptionDetails != nil:
			b.t.Fatalf("Chromium says: %s", text)
		case wanted(m):
			return m
		case m.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, m.Params.Request.URL)
		case m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded" || m.Method == "Page.javascriptDialogOpening":
			b.problems = append(b.problems, string(text))
		}
	}
}

// open loads the page from a new file, and returns the file's URL.
func (b *browser) open(page, fragment string) string {
	path := filepath.Join(b.t.TempDir(), "plan.html")
	check(b.t, os.WriteFile(path, []byte(page), 0o600))
	b.requests = nil
	b.call("Page.navigate", Fields{"url": "file://" + path + fragment})
	b.await(func(m devtoolsMessage) bool { return m.Method == "Page.loadEventFired" })
	return "file://" + path
}

// eval runs a script once the page's queued events are done. In it, $ and $$ find elements.
func (b *browser) eval(script string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", Fields{
		"expression": `new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => {
			const $ = (selector) => document.querySelector(selector), $$ = (selector) => [...document.querySelectorAll(selector)];
			return String(` + script + `) })`,
		"awaitPromise": true,
	}).Result.Result.Value
}

func (b *browser) expect(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", Fields{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// travel goes through the history, and waits until the page has been told.
func (b *browser) travel(steps int) {
	b.t.Helper()
	b.call("Runtime.evaluate", Fields{"awaitPromise": true, "expression": fmt.Sprintf(`new Promise((done, fail) => {
		addEventListener("popstate", () => done(""), { once: true }); setTimeout(fail, 20000); history.go(%d) })`, steps)})
}

func (b *browser) search(words string) {
	b.eval(`($("#search").focus(), $("#search").select())`)
	b.call("Input.insertText", Fields{"text": words})
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", Fields{"type": "rawKeyDown", "key": key})
	}
}
