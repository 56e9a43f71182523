package selection

import "slices"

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

// Secrets returns the strings in the sensitive arguments.
func (s *Selection) Secrets() (texts []string) {
	set := settings(s.Config)
	for _, name := range s.Sensitive {
		texts = appendStrings(texts, set[name])
	}
	return texts
}

func appendStrings(texts []string, node any) []string {
	switch node := node.(type) {
	case string:
		texts = append(texts, node)
	case map[string]any:
		for _, child := range node {
			texts = appendStrings(texts, child)
		}
	case []any:
		for _, child := range node {
			texts = appendStrings(texts, child)
		}
	}
	return texts
}
