package funcs

import (
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// ReadsFolder reports whether a function's result may depend on the working folder or on the home folder.
func ReadsFolder(name string) bool {
	name = strings.TrimPrefix(name, namespace)
	return name == "abspath" || name == "pathexpand"
}

// callInFolder reports the folder in place of the result, so that it counts for a path that is not known yet too.
func (w *Watch) callInFolder(name string, args []cty.Value) (cty.Value, error) {
	paths, known := Paths(args)
	folder, matters := ".", !known || !filepath.IsAbs(paths[0])
	if name == "pathexpand" {
		folder, matters = "~", !known || strings.HasPrefix(paths[0], "~")
	}
	if located, err := w.Table[name].Call([]cty.Value{cty.StringVal(folder)}); matters && err == nil {
		if refusal := w.see(Reading{Function: name, Result: digestOf(located)}); refusal != nil {
			return cty.NilVal, refusal
		}
	}
	return w.Table[name].Call(args)
}
