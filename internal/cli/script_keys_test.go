package cli_test

import (
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"loam/internal/test/keytest"
)

func keyServices(ts *testscript.TestScript, _ bool, _ []string) {
	for _, pair := range keytest.Start(testOf(ts), ts.MkAbs(".")) {
		name, value, _ := strings.Cut(pair, "=")
		ts.Setenv(name, value)
	}
	keytest.WritePrograms(testOf(ts), ts.MkAbs("."))
}
