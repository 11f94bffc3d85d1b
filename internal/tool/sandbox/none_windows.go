package sandbox

import (
	"errors"
	"io/fs"
	"os/exec"
)

const (
	programName = ""
	remedy      = "there is no sandbox on Windows; use WSL to run commands unasked"
)

func wrap(string, layout, []string) (*exec.Cmd, string, error) { return nil, "", errors.New(remedy) }

func identify(fs.FileInfo) identity { return identity{} }
