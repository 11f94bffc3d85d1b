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
	rule := func(verdict, match string, paths ...string) {
		for _, path := range paths {
			fmt.Fprintf(&profile, "(%s (%s (param \"P%d\")))\n", verdict, match, len(args))
			args = append(args, "-D", fmt.Sprintf("P%d=%s", len(args), path))
		}
	}
	// Not metadata, since the way to the temporary folder leads through the store.
	const hide = "deny file-read-data file-write*"
	rule(hide, "subpath", l.hidden...)
	rule("allow file-read-data file-write*", "subpath", l.root, temp)
	rule("deny file-write*", "subpath", l.readOnly...)
	rule("deny file-write-unlink", "literal", l.pinned...)
	rule(hide, "subpath", slices.DeleteFunc(l.hidden, func(path string) bool { return !below(path, l.root) })...)
	return exec.Command(program, slices.Concat([]string{"-p", profile.String()}, args, []string{"--"}, argv)...), temp, nil
}
