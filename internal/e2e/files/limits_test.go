package files

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (s *session) expectCount(text, part string, want int) {
	s.T.Helper()
	if got := strings.Count(text, part); got != want {
		s.T.Errorf("%.40q occurs %d times, want %d", part, got, want)
	}
}

func TestLimitsOfSearches(t *testing.T) {
	line := strings.Repeat("y", 300)
	s := start(t, harness.Files{"a": strings.Repeat("x\n", 99) + "hit\n" + strings.Repeat("x\n", 99), "full": strings.Repeat("z\n", 200), "line": line})
	for _, context := range []int{20, 1 << 40} {
		s.expectCount(s.ok(grep("hit", "context", context)), "-x", 40)
	}
	s.gives(grep("y"), "line:1:"+line)
	harness.Lacks(t, s.ok(grep("z"), "full:200:z"), "There are more")

	s.gives(glob(strings.Repeat("{,b,c,d,e,f,g,h,i,j}", 3)+"a"), "a")
	s.fails(glob(strings.Repeat("{"+strings.Repeat(",", 600)+"}", 6)+"b"), "1000 combinations")
	s.fails(glob(strings.Repeat("?", 20_000)), "4096 bytes")

	s.Write("huge", strings.Repeat("x", 64<<10))
	if err := os.Truncate(s.Path("huge"), 50<<30); err != nil {
		t.Fatal(err)
	}
	s.ok(grep("hit"), "a:100:hit", "huge (larger than the limit of 64 MiB)")
}

func TestLimitsOfPagesDiffsAndLists(t *testing.T) {
	line := strings.Repeat("y", 2000)
	s := start(t, harness.Files{"a": line + "\n" + strings.Repeat("x\n", 1999), "b": strings.Repeat("x\n", 200_000)})
	harness.Lacks(t, s.ok(harness.Read("a"), line+"\n", "2000\tx"), "Go on")
	s.ok(harness.Read("b"), "Lines 1-2000 of 200000")

	s.ok(use("edit_file", "path", "b", "old_text", "x", "new_text", "y", "replace_all", true))
	if diff := s.e.Results(s.turn)[0].Result.Diff; len(diff) > 256<<10 || len(diff) < 250<<10 || !strings.Contains(diff, "bytes left out") {
		t.Errorf("the diff has %d bytes", len(diff))
	}

	for _, n := range []int{100, 2000} {
		s.e.Diagnose("a", slices.Repeat([]rpc.Diagnostic{{Line: 1, Severity: 1, Message: "wrong"}}, n)...)
		text := s.ok(use("diagnostics"))
		s.expectCount(text, "wrong", 100)
		s.expectCount(text, "[And 1900 more.]", n/2000)
	}

	s.e.Run(s.thread, "go", harness.Together(slices.Repeat([]fakemodel.Reply{use("glob", "pattern", "gone")}, 60)...))
	s.expectCount(s.ok(use("search_history", "query", "no files match")), "No files match", 20)
}

func TestLimitsOfSkillsAndCommands(t *testing.T) {
	files := harness.Files{".claude/commands/a/b/c.md": "deep", ".claude/commands/a/b/c/d.md": "too deep"}
	for n := range 199 {
		files[fmt.Sprintf(".agents/skills/s%d/SKILL.md", n)] = "steps"
	}
	s := start(t, files)
	names := func() (all []string) {
		for _, c := range harness.Call(s.e, rpc.CommandList, rpc.Empty{}).Commands {
			all = append(all, c.Name)
		}
		return all
	}
	s.Sh("ln -s ../.agents/skills .claude/skills") // What is found twice counts once.
	s.Write(s.Home+"/.claude/skills/own/SKILL.md", "---\nname: "+strings.Repeat("n", 9000)+"\ndescription: "+strings.Repeat("é", 9000)+"\n---\n"+strings.Repeat("step\n", 7000))
	name := strings.Repeat("n", 64)
	harness.Contains(t, s.prompt("hi").System, "- "+name+": "+strings.Repeat("é", 1024)+"\n")
	if got := names(); len(got) != 201 || got[0] != "a:b:c" {
		t.Errorf("%d commands, from %q on", len(got), got[0])
	}
	if text := s.ok(use("skill", "name", name), "Cut short"); len(text) < 30<<10 || len(text) > 32<<10 {
		t.Errorf("the skill has %d bytes", len(text))
	}
	for n := range 250 {
		s.Write(fmt.Sprintf(".agent-lsp/commands/c%d.md", n), "text")
		s.Write(fmt.Sprintf(".agent-lsp/skills/t%d/SKILL.md", n), "text")
	}
	if got := len(names()); got != 400 {
		t.Errorf("%d commands", got)
	}
}

func TestLimitsOfExpansionsAndNestedInstructions(t *testing.T) {
	s := start(t, harness.Files{
		".claude/commands/script.md": strings.Repeat("$x", 2000) + " $1", ".claude/commands/echo.md": strings.Repeat("$1", 30_000),
		"a/AGENTS.md": strings.Repeat("rule\n", 3000) + "the end", "a/f": "text",
		"b/AGENTS.md": strings.Repeat("rule\n", 200_000), "b/c/AGENTS.md": strings.Repeat("rule\n", 200_000), "b/c/f": "text",
	})
	word := strings.Repeat("w", 10_000)
	harness.Contains(t, s.prompt("/script "+word).Last().Text, "$x "+word)
	harness.Contains(t, harness.Refused(s.e, rpc.TurnStart, rpc.InputParams{ThreadID: s.thread, Input: rpc.Text("/echo " + word)}, rpc.CodeTooLarge), "8 MiB")
	s.ok(harness.Read("a/f"), "the end")
	text := s.ok(harness.Read("b/c/f"), "1\ttext")
	if s.expectCount(text, "Cut short", 2); len(text) > 16<<10 {
		t.Errorf("the result has %d bytes", len(text))
	}
}
