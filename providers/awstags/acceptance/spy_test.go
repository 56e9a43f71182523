package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A spy stands in front of moto. It records calls, and answers some with errors.
type spy struct {
	url string

	mu     sync.Mutex
	calls  map[string]int
	writes []string
	faults map[string]*fault
}

type fault struct {
	code  string
	times int
}

func startSpy(t *testing.T, moto, account string) *spy {
	backend, err := url.Parse(moto)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(backend)
	s := &spy{calls: map[string]int{}, faults: map[string]*fault{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method != http.MethodPost {
			http.Error(w, "not a call to AWS", http.StatusForbidden)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set(accountHeader, account)
		form, _ := url.ParseQuery(string(body))
		action, write := form.Get("Action"), describeForm(form)
		failure := "<Response><Errors><Error><Code>%s</Code></Error></Errors></Response>"
		if _, name, ok := strings.Cut(r.Header.Get("X-Amz-Target"), "."); ok {
			action, write, failure = name, describeJSON(t, body), `{"__type":%q}`
		} else if form.Get("Version") == versionOf[elb] {
			action, failure = "elb:"+action, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>"
		}
		if action == "elb:DescribeTags" && form.Has("ResourceArns.member.21") {
			t.Error("DescribeTags takes at most 20 ARNs")
		}
		if code := s.record(action, write); code != "" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, failure, code)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// record returns the error code to answer with, if any.
func (s *spy) record(action, write string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[action]++
	if f := s.faults[action]; f != nil && f.times > 0 {
		f.times--
		return f.code
	}
	if !strings.Contains(action, "Describe") && !strings.HasPrefix(action, "List") {
		s.writes = append(s.writes, write)
	}
	return ""
}

// fail answers the next calls of an action with an error, and counts the action's calls anew.
func (s *spy) fail(action, code string, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[action], s.calls[action] = &fault{code, times}, 0
}

func (s *spy) count(action string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[action]
}

// sent checks the writes that reached moto since the last check. Each is one call, given as its
// objects, the "key=value" that it sets and the "-key" that it removes, in any order.
func (w *world) sent(want ...string) {
	w.Helper()
	w.spy.mu.Lock()
	defer w.spy.mu.Unlock()
	if got, want := canonical(w.spy.writes), canonical(want); !slices.Equal(got, want) {
		w.Fatalf("sent:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	w.spy.writes = nil
}

func canonical(writes []string) []string {
	var all []string
	for _, write := range writes {
		all = append(all, strings.Join(slices.Sorted(strings.FieldsSeq(write)), " "))
	}
	slices.Sort(all)
	return all
}

func describeForm(form url.Values) (write string) {
	for name := range form {
		tag, isKey := strings.CutSuffix(name, ".Key")
		switch {
		case strings.HasPrefix(name, "Resource"):
			write += " " + form.Get(name)
		case isKey && form.Has(tag+".Value"):
			write += " " + form.Get(name) + "=" + form.Get(tag+".Value")
		case isKey || strings.HasPrefix(name, "TagKeys."):
			write += " -" + form.Get(name)
		}
	}
	return write
}

func describeJSON(t *testing.T, body []byte) string {
	var call dynamoCall
	if err := json.Unmarshal(body, &call); err != nil {
		t.Error(err)
	}
	write := call.ResourceArn
	for _, tag := range call.Tags {
		write += " " + tag.Key + "=" + tag.Value
	}
	for _, key := range call.TagKeys {
		write += " -" + key
	}
	return write
}
