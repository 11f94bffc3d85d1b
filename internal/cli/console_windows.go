package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// keyboardPath opens the keyboard when standard input is taken.
const keyboardPath = "CONIN$"

// enableEscapes asks the console to interpret escape sequences, and reports whether it does.
func enableEscapes(f *os.File) bool {
	var mode uint32
	handle := windows.Handle(f.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func dropTyped(fd uintptr) error { return windows.FlushConsoleInputBuffer(windows.Handle(fd)) }
