package jsonview

import (
	"bufio"
	"encoding/json"
	"io"
)

// writer streams a document, so that only one resource's JSON is in memory at a time. It keeps its first error.
type writer struct {
	out   *bufio.Writer
	comma bool // something precedes the next member
	err   error
}

// document writes one object and a newline.
func document(out io.Writer, members func(*writer)) error {
	w := &writer{out: bufio.NewWriterSize(out, 64<<10)}
	w.object("", func() { members(w) })
	w.text("\n")
	w.fail(w.out.Flush())
	return w.err
}

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) text(text string) { _, _ = w.out.WriteString(text) } // Flush returns the error

// begin starts a member, or an array's element if name is empty.
func (w *writer) begin(name string) {
	if w.comma {
		w.text(",")
	}
	w.comma = true
	if name != "" {
		w.text(string(appendString(nil, name)) + ":")
	}
}

func (w *writer) nest(name, brackets string, inside func()) {
	w.begin(name)
	w.text(brackets[:1])
	w.comma = false
	inside()
	w.text(brackets[1:])
	w.comma = true
}

func (w *writer) object(name string, members func()) { w.nest(name, "{}", members) }

// member writes anything that encoding/json can.
func (w *writer) member(name string, v any) {
	encoded, err := json.Marshal(v)
	w.fail(err)
	w.begin(name)
	_, _ = w.out.Write(encoded) // Flush returns the error
}

// array writes a member with an element for each item, or nothing if there are none.
func array[T, J any](w *writer, name string, items []T, convert func(T) J) {
	if len(items) > 0 {
		w.nest(name, "[]", func() {
			for _, item := range items {
				w.member("", convert(item))
			}
		})
	}
}
