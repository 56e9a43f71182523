package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// maxDepth bounds the nesting of JSON, since cty's decoding takes time quadratic in it.
const maxDepth = 1000

// ErrTruncated says that a state ends before its JSON does.
var ErrTruncated = errors.New("the state is truncated: its JSON stops before the end")

func checkDepth(data []byte) error {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
			if depth > maxDepth {
				return fmt.Errorf("line %d: the JSON is nested more than 1,000 levels deep, which is Loam's limit", lineAt(data, int64(i)))
			}
		case ']', '}':
			depth--
		}
	}
	return nil
}

// unmarshal gives errors that name the place and never quote a value, which may be a secret.
func unmarshal[T any](data []byte, to *T) error {
	err := json.Unmarshal(data, to, jsonOptions)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if bytes.Contains(data, []byte("\n<<<<<<< ")) {
			return fmt.Errorf("line %d is not valid JSON: the file holds the marks of a merge conflict", lineAt(data, syntax.ByteOffset))
		}
		return fmt.Errorf("line %d is not valid JSON", lineAt(data, syntax.ByteOffset))
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("line %d: the value at %q is not of the kind that a state has there",
			lineAt(data, meaning.ByteOffset), meaning.JSONPointer)
	}
	return err
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}

// errBadValue stands in for cty's messages, which can quote the value.
var errBadValue = errors.New("the value does not match its type")

// decodeValue recovers because cty panics on some ill-typed JSON, such as a list of mixed dynamic values.
func decodeValue(raw []byte, ty cty.Type) (v cty.Value, err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errBadValue
		}
	}()
	return ctyjson.Unmarshal(raw, ty)
}

func decodeType(raw []byte) (ty cty.Type, err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errors.New("its type is not valid")
		}
	}()
	return ctyjson.UnmarshalType(raw)
}
