//go:build !windows

package cli

import "os"

// keyboardPath opens the keyboard when standard input is taken.
const keyboardPath = "/dev/tty"

func enableEscapes(*os.File) bool { return true }
