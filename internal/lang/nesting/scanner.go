package nesting

import (
	"bytes"
	"regexp"

	"loam/internal/value"
)

// kind is what a pair of delimiters encloses.
type kind uint8

const (
	body      kind = iota // a file or a block
	object                // { } in an expression, where a line break ends an item
	forObject             // {for }, where it does not
	sequence              // ${ } or %{ }
	brackets              // ( ) or [ ]
	quoted
	heredoc
	bareTemplate
)

// frame is an open pair of delimiters. An item is one of the expressions in it.
type frame struct {
	kind   kind
	marker []byte // what ends a heredoc
	depth  int

	started  bool // the first token has been seen
	assigned bool // in a body: the item is an argument, not a block
	operand  bool // the last token ended an operand, so a minus is binary
	unary    int  // prefix operators that await their operand
	open     int  // conditionals in the item, or a template's unfinished directives

	// The syntax tree's height is at most the item's own links plus its tallest part's.
	links, part, tallest int
}

func (f *frame) endItem() {
	*f = frame{kind: f.kind, depth: f.depth, started: f.started, tallest: max(f.tallest, f.links+f.part)}
}

type scanner struct {
	src   []byte
	at    int
	stack []frame
	fault *fault
}

func scan(src []byte, start kind) *fault {
	s := scanner{src: src, stack: []frame{{kind: start}}}
	for s.at < len(src) && s.fault == nil {
		if s.top().kind >= quoted {
			s.text()
		} else {
			s.code()
		}
	}
	for len(s.stack) > 1 && s.fault == nil {
		s.pop()
	}
	return s.fault
}

func (s *scanner) top() *frame { return &s.stack[len(s.stack)-1] }

func (s *scanner) take(prefix string) bool {
	found := len(s.src)-s.at >= len(prefix) && string(s.src[s.at:s.at+len(prefix)]) == prefix
	if found {
		s.at += len(prefix)
	}
	return found
}

func (s *scanner) check() {
	switch f := s.top(); {
	case f.level() > MaxDepth:
		s.fault = tooDeep(s.at - 1)
	case f.links+f.part > MaxChain:
		s.fault = tooLong(s.at - 1)
	}
}

// level counts an argument's expression from its own start, not from the blocks around it.
func (f *frame) level() int {
	if f.kind == body && f.assigned {
		return f.unary + f.open
	}
	return f.depth + f.unary + f.open
}

func (s *scanner) push(k kind, marker []byte) {
	depth := s.top().level()
	if k < quoted {
		depth++
	}
	s.stack = append(s.stack, frame{kind: k, marker: marker, depth: depth})
	s.check()
}

func (s *scanner) pop() {
	if len(s.stack) == 1 {
		return
	}
	s.top().endItem()
	height := s.top().tallest
	s.stack = s.stack[:len(s.stack)-1]
	f := s.top()
	f.part, f.operand = max(f.part, height), true
	s.check()
}

// text consumes one step of a template.
func (s *scanner) text() {
	f := s.top()
	if f.kind == heredoc && s.src[s.at-1] == '\n' {
		if line, _, _ := bytes.Cut(s.src[s.at:], []byte("\n")); bytes.Equal(bytes.TrimSpace(line), f.marker) {
			s.at += len(line)
			s.pop()
			return
		}
	}
	switch {
	case s.take("$${"), s.take("%%{"):
	case s.take("${"), s.take("%{"):
		s.push(sequence, nil)
	case f.kind == quoted && s.take(`"`):
		s.pop()
	case f.kind == quoted && s.take(`\`):
		s.at++
	default:
		s.at++
	}
}

var heredocStart = regexp.MustCompile(`^<<-?([\pL_][\pL\pN\pM_-]*)\r?\n`)

// code consumes one token outside templates.
func (s *scanner) code() {
	f, c := s.top(), s.src[s.at]
	switch {
	case c == ' ' || c == '\t' || c == '\r' || c == '~':
		s.at++
	case c == '\n':
		s.at++
		if f.kind <= object {
			f.endItem()
		}
	case c == 0: // the lexer would make a token of each byte of a binary file
		s.fault = &fault{
			s.at, "Invalid character encoding",
			"The file holds a zero byte, so it is either not text, or UTF-16 without a byte order mark. Save it as UTF-8.", true,
		}
	case isWord(c):
		s.word()
	case c == '#' || s.take("//"):
		line, _, _ := bytes.Cut(s.src[s.at:], []byte("\n"))
		s.at += len(line)
	case s.take("/*"):
		comment, _, closed := bytes.Cut(s.src[s.at:], []byte("*/"))
		if !closed { // the lexer would search to the end of the file again for each of these
			s.fault = &fault{s.at - 2, "Unterminated comment", "This comment has no end. Close it with */.", true}
		}
		s.at += len(comment) + 2
	default:
		f.started = true
		s.punctuation(c)
	}
}

func (s *scanner) punctuation(c byte) {
	f := s.top()
	if c == '<' {
		if match := heredocStart.FindSubmatch(s.src[s.at:]); match != nil {
			s.at += len(match[0])
			s.push(heredoc, match[1])
			return
		}
	}
	if s.take("==") || s.take("!=") || s.take("<=") || s.take(">=") || s.take("&&") || s.take("||") {
		s.binary()
		return
	}
	s.at++
	switch c {
	case '"':
		s.push(quoted, nil)
	case '(', '[':
		if f.operand {
			f.links++
		}
		s.push(brackets, nil)
	case '{':
		if f.kind == body && !f.assigned {
			s.push(body, nil)
		} else {
			s.push(object, nil)
		}
	case ')', ']':
		if f.kind == brackets {
			s.pop()
		}
	case '}': // as in the lexer, a brace closes a template sequence even past an unclosed bracket
		for s.top().kind == brackets && len(s.stack) > 1 {
			s.pop()
		}
		s.pop()
	case ',', '=':
		f.endItem()
		f.assigned = true
	case '?':
		f.open++
		s.binary()
	case '.':
		f.links++
		s.check()
	case '!', '-':
		if !f.operand {
			f.unary++
			s.check()
			return
		}
		s.binary()
	case '+', '*', '/', '%', '<', '>', ':':
		s.binary()
	}
}

func (s *scanner) binary() {
	f := s.top()
	f.links, f.unary, f.operand = f.links+1, 0, false
	s.check()
}

func (s *scanner) word() {
	start := s.at
	if s.src[start] <= '9' {
		literal := numberLiteral.Find(s.src[start:])
		s.at += len(literal)
		if value.TextOutOfRange(string(literal)) {
			s.fault = outOfRange(start)
		}
	}
	for s.at < len(s.src) && (isWord(s.src[s.at]) || s.src[s.at] == '-' && s.src[start] > '9') {
		s.at++
	}
	f, word := s.top(), s.src[start:s.at]
	first := !f.started
	f.started, f.operand = true, true
	switch {
	case first && f.kind == object && string(word) == "for":
		f.kind = forObject
	case first && f.kind == sequence:
		template := &s.stack[len(s.stack)-2]
		switch string(word) {
		case "if", "for":
			template.open++
			f.operand = false
		case "endif", "endfor":
			template.open = max(template.open-1, 0)
		}
	case string(word) == "in" || string(word) == "if":
		f.operand = false
	}
}

func isWord(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}
