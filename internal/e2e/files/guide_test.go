package files

import (
	"slices"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// prompt sends text in a new thread, and returns the model's request.
func (s *session) prompt(text string) fakemodel.Request {
	s.T.Helper()
	s.thread = s.e.Thread()
	s.e.Run(s.thread, text, fakemodel.Say("done"))
	return s.LastRequest()
}

func TestTheSystemPromptHoldsTheUsersAndTheProjectsInstructions(t *testing.T) {
	s := start(t, harness.Files{"CLAUDE.md": "claude rule", "sub/AGENTS.md": "nested rule"})
	s.Write(s.Home+"/.claude/CLAUDE.md", "older user rule")
	harness.Contains(t, s.prompt("hi").System, "claude rule", "older user rule")

	s.Write("agents.md", utf16LE("first rule\r\nsecond é\r\n"))
	s.Write(s.Home+"/.config/agent-lsp/AGENTS.md", "own rule")
	system := s.prompt("hi").System
	harness.Contains(t, system, "own rule", "first rule\nsecond é")
	harness.Lacks(t, system, "claude rule", "older user rule", "nested rule")

	s.Write("agents.md", "r\x00u\x00l\x00e\x00")
	harness.Contains(t, s.prompt("hi").System, "agents.md holds NUL bytes")

	s.Write("agents.md", strings.Repeat("é", 1<<20))
	if system = s.prompt("hi").System; len(system) > 100<<10 || !strings.Contains(system, "Cut short") {
		t.Errorf("the system prompt has %d bytes", len(system))
	}
}

func TestNestedInstructionsArriveOnceWithTheirFiles(t *testing.T) {
	s := start(t, harness.Files{"a/AGENTS.md": "outer rule", "a/b/CLAUDE.md": "inner rule", "a/b/x": "x", "a/b/y": "y", "c/AGENTS.md": "other rule"})
	s.ok(harness.Together(harness.Read("a/b/x"), harness.Read("a/b/y")))
	s.ok(harness.Edit("a/b/x", "x", "z"))
	s.ok(harness.Write("c/new", ""), "other rule")
	text := s.LastRequest().Text()
	if strings.Count(text, "outer rule") != 1 || strings.Count(text, "inner rule") != 1 || strings.Index(text, "outer rule") > strings.Index(text, "inner rule") {
		t.Errorf("the model was sent:\n%s", text)
	}
	s.Write("a/AGENTS.md", "changed rule")
	s.gives(harness.Read("a/AGENTS.md"), "1\tchanged rule")
	s.Write("a/AGENTS.md", "latest rule")
	harness.Lacks(t, s.ok(harness.Read("a/b/y"), "latest rule"), "inner rule")
}

func TestAProjectsLinksPullInNothingPrivate(t *testing.T) {
	s := start(t, harness.Files{".env": "private a", ".git/config": "private b", "docs/rules.md": "shared rule", "x/f": "", "y/f": "", "z/f": ""})
	outside := s.Dir("outside")
	s.Write(outside+"/s/SKILL.md", "private c")
	s.Write(outside+"/leak.md", "private d")
	s.Write("customers", "private e")
	s.Settings(`permissions.deny = ["read(customers)"]`)
	s.Sh(`ln -s ../customers x/CLAUDE.md; ln -s ../outside/leak.md AGENTS.md; ln -s docs/rules.md CLAUDE.md; ln -s ../.env x/AGENTS.md; ln -s ../.git/config y/AGENTS.md
		mkfifo z/AGENTS.md; mkdir .claude; ln -s ../../outside .claude/skills; ln -s ../../outside .claude/commands`)
	s.ok(harness.Together(harness.Read("x/f"), harness.Read("y/f"), harness.Read("z/f")))
	s.fails(use("skill", "name", "s"), "no skills")
	s.e.Run(s.thread, "/leak", fakemodel.Say("done"))
	request := s.LastRequest()
	harness.Contains(t, request.System, "shared rule")
	harness.Lacks(t, request.System+request.Text(), "private a", "private b", "private c", "private d", "private e")

	s.Sh(`mkdir -p ~/.agents; ln -s ` + outside + ` ~/.agents/skills`)
	s.ok(use("skill", "name", "s"), "private c") // The user's own links lead anywhere.
}

func TestSkillsAreListedAndLoadedOnDemand(t *testing.T) {
	s := start(t, harness.Files{
		".agent-lsp/skills/pdf/SKILL.md": "---\nname: pdf # As its folder.\ndescription: >\n  Fills in\n  forms.\nmetadata:\n  name: other\n---\nproject steps",
		".claude/skills/Deploy/skill.md": "\ufeff\r\n--- \r\nDescription: Use when: shipping\r\n---\r\n\r\ndeploy steps\r\n",
		".agents/skills/bare/SKILL.md":   "# Has no front matter\nbare steps",
		".agents/skills/manual/SKILL.md": "---\ndescription: \"By \\\"hand\\\"\"\ndisable-model-invocation: true # It deploys.\n---\nmanual steps",
	})
	s.Write(s.Home+"/.claude/skills/pdf/SKILL.md", "user steps")
	system := s.prompt("hi").System
	harness.Contains(t, system, "- bare: Has no front matter\n- deploy: Use when: shipping\n- pdf: Fills in forms.")
	harness.Lacks(t, system, "project steps", "- manual")
	s.gives(use("skill", "name", "PDF"), "project steps\n\n(Relative paths in this skill start from .agent-lsp/skills/pdf.)")
	s.fails(use("skill", "name", "manual"), "bare, deploy, pdf")
	harness.Contains(t, s.prompt("/manual now").Last().Text, "manual steps", "now")
}

func TestSlashCommandsExpandWithTheirArguments(t *testing.T) {
	s := start(t, harness.Files{
		".agent-lsp/commands/fix.md":   "---\ndescription: 'Fix it'\nargument-hint: [issue] [who]\n---\nFix $1 for $2 at $9. All: $ARGUMENTS",
		".claude/commands/git/Push.MD": "Push it.\r\n",
		".claude/commands/blank.md":    "---\ndescription: Nothing\n---\n",
		".claude/commands/notes.txt":   "not a command",
	})
	want := []rpc.Command{{Name: "blank", Description: "Nothing"}, {Name: "fix", Description: "Fix it", ArgumentHint: "[issue] [who]"}, {Name: "git:push", Description: "Push it."}}
	if got := harness.Call(s.e, rpc.CommandList, rpc.Empty{}).Commands; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	harness.Contains(t, s.prompt(`/fix $2 "Ann Lee"`).Last().Text, `Fix $2 for Ann Lee at $9. All: $2 "Ann Lee"`)
	harness.Contains(t, s.prompt("/Git:Push\nto main").Last().Text, "Push it.\n\nto main")
	harness.Contains(t, s.prompt("/usr/bin is full").Last().Text, "/usr/bin is full")
	harness.Contains(t, harness.Refused(s.e, rpc.TurnStart, rpc.InputParams{ThreadID: s.thread, Input: rpc.Text("/blank")}, rpc.CodeInvalidParams), "blank.md")
}

func TestNestedInstructionsArriveOnceWithAttachedFiles(t *testing.T) {
	s := start(t, harness.Files{"a/AGENTS.md": "outer rule", "a/x": "x"})
	for range 2 {
		s.Model.Script(fakemodel.Say("done"))
		input := []rpc.Part{{Type: rpc.PartFile, Path: "a/x"}}
		s.e.Completed(harness.Call(s.e, rpc.TurnStart, rpc.InputParams{ThreadID: s.thread, Input: input}).TurnID)
	}
	if text := s.LastRequest().Text(); strings.Count(text, "outer rule") != 1 {
		t.Errorf("the model was sent:\n%s", text)
	}
}
