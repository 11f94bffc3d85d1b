package sandbox

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	programName = "sandbox-exec"
	remedy      = "run agent-lsp outside any other sandbox, or use ask mode"
)

//go:embed seatbelt.sb
var baseProfile string

// wrap returns the confining command, and the temporary folder as it sees it.
// The last rule that matches decides. Paths are parameters, never profile text.
func wrap(program string, l layout, argv []string) (*exec.Cmd, string, error) {
	temp := filepath.Join(l.private, "tmp")
	var profile strings.Builder
	var args []string
	profile.WriteString(baseProfile)
	rule := func(verdict string, paths ...string) {
		for _, path := range paths {
			fmt.Fprintf(&profile, "(%s (subpath (param \"P%d\")))\n", verdict, len(args))
			args = append(args, "-D", fmt.Sprintf("P%d=%s", len(args), path))
		}
	}
	// Not metadata, since the way to the temporary folder leads through the store.
	const hide = "deny file-read-data file-write*"
	rule(hide, l.hidden...)
	rule("allow file-read-data file-write*", l.root, temp)
	rule("deny file-write*", l.readOnly...)
	rule(hide, slices.DeleteFunc(l.hidden, func(path string) bool { return !below(path, l.root) })...)
	return exec.Command(program, slices.Concat([]string{"-p", profile.String()}, args, []string{"--"}, argv)...), temp, nil
}
