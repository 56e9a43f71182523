// Package settings derives a backend's schema from a struct, and fills the struct from a block and the environment.
//
// A field's `arg` tag names its argument, and may add ",required", or ",login" for a credential. Its `env` tag lists the
// variables that stand in for a missing argument, best first. A field with neither tag is the backend's own.
// A `place` tag marks an argument that bears on where the states are, and an `added` tag one for Kind.Added.
// A field is a string, bool, int, []string or map[string]string; a pointer to one of them, where unset differs from zero;
// a cty.Value, for any type; or a pointer to another such struct, which ",block" makes a nested block.
package settings

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"loam/internal/host"
	"loam/internal/provider/schema"
	"loam/internal/state/backend"
)

// Kind describes the backend whose arguments are the fields of T.
func Kind[T any](
	name string,
	connect func(context.Context, host.Host, *T) (backend.Backend, error),
	locate func(h host.Host, config *T, workspace string) (backend.Place, error),
) backend.Kind {
	return backend.Kind{
		Name:        name,
		Schema:      blockOf(reflect.TypeFor[T]()),
		Credentials: credentialsOf(reflect.TypeFor[T]()),
		Added:       addedOf(reflect.TypeFor[T]()),
		New: func(ctx context.Context, h host.Host, config cty.Value) (backend.Backend, error) {
			filled, err := Decode[T](h, config)
			if err != nil {
				return nil, err
			}
			return connect(ctx, h, filled)
		},
		Locate: func(h host.Host, config cty.Value, workspace string) (backend.Place, error) {
			if !isPlaceKnown(reflect.TypeFor[T](), config) {
				return "", backend.ErrPlaceUnknown
			}
			filled, err := Decode[T](h, withoutUnknown(config))
			if err != nil {
				return "", err
			}
			return locate(h, filled, workspace)
		},
	}
}

func isPlaceKnown(t reflect.Type, config cty.Value) bool {
	for field := range t.Fields() {
		name, _ := argument(field)
		if _, places := field.Tag.Lookup("place"); places && !config.GetAttr(name).IsWhollyKnown() {
			return false
		}
	}
	return true
}

// withoutUnknown unsets each argument that is not wholly known.
func withoutUnknown(config cty.Value) cty.Value {
	arguments := config.AsValueMap()
	for name, v := range arguments {
		if !v.IsWhollyKnown() {
			arguments[name] = cty.NullVal(v.Type())
		}
	}
	return cty.ObjectVal(arguments)
}

// Decode fills a T from a value of its schema's type, and from the host's environment.
func Decode[T any](h host.Host, config cty.Value) (*T, error) {
	filled := new(T)
	return filled, fill(h, reflect.ValueOf(filled).Elem(), config, "")
}

// FromEnvironment fills a T whose fields have only `env` tags.
func FromEnvironment[T any](h host.Host) (*T, error) { return Decode[T](h, cty.EmptyObjectVal) }

func argument(field reflect.StructField) (name string, required bool) {
	name, option, _ := strings.Cut(field.Tag.Get("arg"), ",")
	return name, option == "required"
}

func credentialsOf(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		if name, isLogin := strings.CutSuffix(field.Tag.Get("arg"), ",login"); isLogin {
			names = append(names, name)
		}
	}
	return names
}

func addedOf(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		if _, isAdded := field.Tag.Lookup("added"); isAdded {
			name, _ := argument(field)
			names = append(names, name)
		}
	}
	return names
}

func isNested(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

func typeOf(field reflect.StructField) cty.Type {
	implied, _ := gocty.ImpliedType(reflect.Zero(field.Type).Interface()) // each of the listed types has one, but for a struct
	return implied
}

func blockOf(t reflect.Type) *schema.Block {
	block := &schema.Block{Attributes: map[string]*schema.Attribute{}, Blocks: map[string]*schema.Nested{}}
	for field := range t.Fields() {
		name, required := argument(field)
		if name == "" {
			continue
		}
		attribute := &schema.Attribute{Required: required, Optional: !required}
		if isNested(field.Type) {
			attribute.Nested = &schema.Nested{Nesting: schema.NestingSingle, Block: blockOf(field.Type.Elem())}
		} else {
			attribute.Type = typeOf(field)
		}
		if strings.HasSuffix(field.Tag.Get("arg"), ",block") {
			block.Blocks[name] = attribute.Nested
		} else {
			block.Attributes[name] = attribute
		}
	}
	return block
}

func fill(h host.Host, target reflect.Value, config cty.Value, prefix string) error {
	for field, to := range target.Fields() {
		name, required := argument(field)
		if field.Tag == "" {
			continue
		}
		given, source := cty.NullVal(typeOf(field)), prefix+name
		if name != "" {
			given = config.GetAttr(name)
		}
		for variable := range strings.SplitSeq(field.Tag.Get("env"), ",") {
			if text := h.Getenv(variable); text != "" && isUnset(given) {
				given, source = fromText(text, given.Type()), variable
			}
		}
		switch {
		case isUnset(given) && required:
			return fmt.Errorf("%s must be set, and not be empty", source)
		case given.IsNull():
		case isNested(field.Type):
			to.Set(reflect.New(field.Type.Elem()))
			if err := fill(h, to.Elem(), given, source+"."); err != nil {
				return err
			}
		default:
			if err := gocty.FromCtyValue(given, to.Addr().Interface()); err != nil {
				return fmt.Errorf("invalid value for %s: %w", source, err)
			}
		}
	}
	return nil
}

func isUnset(v cty.Value) bool { return v.IsNull() || v.RawEquals(cty.StringVal("")) }

// fromText converts a variable's text. What does not convert stays a string, which the field then refuses.
func fromText(text string, want cty.Type) cty.Value {
	if truth, err := strconv.ParseBool(text); err == nil && want == cty.Bool {
		return cty.BoolVal(truth)
	}
	if converted, err := convert.Convert(cty.StringVal(text), want); err == nil {
		return converted
	}
	return cty.StringVal(text)
}
