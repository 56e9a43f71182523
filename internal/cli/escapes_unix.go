//go:build unix

package cli

import "os"

// enableEscapes has nothing to do, since a terminal acts on escape sequences unasked.
func enableEscapes(*os.File) bool { return true }
