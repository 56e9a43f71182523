package settings

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/host"
	"loam/internal/value"
)

// A key provider signs in as its cloud's backend does, and so borrows some of that backend's arguments.

// ArgumentsBut lists T's arguments, without those that are required or named.
func ArgumentsBut[T any](others ...string) []string {
	attributes := blockOf(reflect.TypeFor[T]()).Attributes
	return slices.DeleteFunc(slices.Sorted(maps.Keys(attributes)), func(name string) bool {
		return attributes[name].Required || slices.Contains(others, name)
	})
}

// Borrow is Decode for some of T's optional arguments. The required fields get a value that means nothing.
func Borrow[T any](h host.Host, arguments map[string]cty.Value) (*T, error) {
	block, all := blockOf(reflect.TypeFor[T]()), map[string]cty.Value{}
	for name, attribute := range block.Attributes {
		if attribute.Required {
			all[name] = cty.StringVal("unused")
		}
	}
	maps.Copy(all, arguments)
	typed, err := block.Coerce(cty.ObjectVal(all))
	if err != nil {
		return nil, errors.New(value.ErrorText(err))
	}
	return Decode[T](h, typed)
}
