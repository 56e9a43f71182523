package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes has a console act on escape sequences, and is false if it would print them as text.
// A pipe or a file takes them as they are. The mode stays on, since another run may share the console.
func enableEscapes(out *os.File) bool {
	console := windows.Handle(out.Fd())
	var mode uint32
	if windows.GetConsoleMode(console, &mode) != nil {
		return true
	}
	return windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
