// Package terminal tests the terminal commands through the built binary.
package terminal

import (
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"

func project(t *testing.T, mode rpc.Mode) *harness.Project {
	t.Parallel()
	return harness.New(t, harness.Config{Mode: mode, Files: harness.Files{"poem.txt": poem, "docs/notes.txt": "keep\n"}})
}

// cli runs a command that must exit with code, and returns all that it printed.
func cli(p *harness.Project, code int, args ...string) string {
	p.T.Helper()
	return exited(p, code, p.CLI(args...))
}

func piped(p *harness.Project, code int, stdin string, args ...string) string {
	p.T.Helper()
	cmd := p.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return exited(p, code, p.Exec(cmd))
}

func exited(p *harness.Project, code int, out harness.Output) string {
	p.T.Helper()
	if out.Code != code {
		p.T.Fatalf("exit code %d, want %d\n%s%s", out.Code, code, out.Stdout, out.Stderr)
	}
	return out.Stdout + out.Stderr
}

// turn runs a turn in which the model makes these calls and then says "Done.".
func turn(p *harness.Project, args []string, replies ...fakemodel.Reply) string {
	p.T.Helper()
	p.Model.Script(append(replies, fakemodel.Say("Done."))...)
	return cli(p, 0, append([]string{"run"}, args...)...)
}

func fresh(prompt string) []string { return []string{prompt} }
func next(prompt string) []string  { return []string{"--continue", prompt} }

// firstID returns the first cell of a table's first row.
func firstID(table string) string { return strings.Fields(strings.Split(table, "\n")[1])[0] }
