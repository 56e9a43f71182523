package selection

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"loam/internal/value"
)

// AdoptSensitive makes sensitive what is so in the other, since a record may be another tool's, or older than the block.
// Either may be nil.
func (s *Selection) AdoptSensitive(other *Selection) {
	if s != nil && other != nil && s.Type == other.Type {
		s.addSensitive(other.Sensitive...)
	}
}

func (s *Selection) addSensitive(names ...string) {
	s.Sensitive = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Sensitive, names))))
}

// Secrets returns the strings in the sensitive arguments of what Value returned.
func (s *Selection) Secrets(typed cty.Value) []string {
	var sensitive []cty.Value
	for _, name := range s.Sensitive {
		if typed.Type().HasAttribute(name) {
			sensitive = append(sensitive, typed.GetAttr(name))
		}
	}
	return value.Strings(sensitive)
}
