package config

import "github.com/hashicorp/hcl/v2"

// Override lays one body over another, as an override file does. The base may be nil.
func Override(base, override hcl.Body) hcl.Body {
	if base == nil {
		return override
	}
	return overriddenBody{base: base, override: override}
}
