package files

import (
	"os"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestEditsKeepLineEndsEncodingsAndTabs(t *testing.T) {
	s := start(t, nil)
	for _, c := range []struct{ name, before, old, new, after string }{
		{"crlf", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		{"mixed", "a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc\nd", "a\r\nB\nc\r\nd\r\n"},
		{"cr", "a\rb\rc\r", "a\nb", "a\nx\ny", "a\rx\ry\rc\r"},
		{"latin1", "caf\xe9 old \xfc\n", "old", "new", "caf\xe9 new \xfc\n"},
		{"shift-jis", "\x93\xfa\x96\x7b old\r\n", "old", "new", "\x93\xfa\x96\x7b new\r\n"},
		{"bom", "\ufeffold é\n", "old", "new", "\ufeffnew é\n"},
		{"utf16le", utf16LE("😀 old\r\nz"), "old\nz", "né\nz", utf16LE("😀 né\r\nz")},
		{"utf16be", "\xfe\xff\x00a\x00b", "b", "c", "\xfe\xff\x00a\x00c"},
		{"a.go", "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n", "    if a {\n        b()", "    if a {\n        b()\n        c()", "func f() {\n\tif a {\n\t\tb()\n\t\tc()\n\t}\n}\n"},
		{"Makefile", "all:\n\tcc a\n", "all:\n  cc a", "all:\n  cc a\n  cc b", "all:\n\tcc a\n\tcc b\n"},
		{"ended", "a\nb\n", "b", "c", "a\nc\n"},
		{"unended", "a\nb", "b", "c", "a\nc"},
	} {
		s.Write(c.name, c.before)
		s.ok(harness.Edit(c.name, c.old, c.new), "Edited "+c.name)
		s.Expect(c.name, c.after)
	}
}

func TestEditsThatWouldDamageAFileAreRefused(t *testing.T) {
	files := harness.Files{"latin1": "caf\xe9 old\n", "binary": "old\x00", "cut": utf16LE("old") + "x", "marks": "\ufeff\ufeffold"}
	s := start(t, files)
	s.fails(harness.Edit("latin1", "old", "né"), "not UTF-8")
	s.fails(harness.Edit("latin1", "caf\uFFFD", "tea"), "quote around it")
	s.fails(harness.Edit("binary", "old", "new"), "binary")
	s.fails(harness.Edit("cut", "old", "new"), "damaged")
	s.fails(harness.Edit("marks", "old", "new"), "damaged")
	s.ok(harness.Read("latin1"), "caf\uFFFD old", "not UTF-8")
	s.fails(harness.Write("latin1", "caf\uFFFD new\n"), "would lose")
	for name, text := range files {
		s.Expect(name, text)
	}
}

func TestAFailedEditSaysWhatToDo(t *testing.T) {
	s := start(t, harness.Files{"a.go": "x := 1\nx := 1\n\treturn measure(2, width)\n", "dir/f": "", "nbsp": "wide\u00a0space\n"})
	s.fails(harness.Edit("nbsp", "wide space", "z"), "no-break spaces")
	s.fails(harness.Edit("a.go", "return measure(3, width)", "z"), "closest text is:\n3\t\treturn measure(2, width)")
	s.fails(harness.Edit("a.go", "x := 1", "z"), "2 places (lines 1, 2)", "replace_all")
	s.fails(harness.Edit("A.ts", "x", "z"), "but a.go does", "write_file")
	s.fails(harness.Edit("dir", "x", "z"), "folder")
	s.fails(use("edit_file", "path", "a.go", "old_text", "width"), "new_text")
	s.ok(use("edit_file", "path", "a.go", "old_text", "x := 1\n", "new_text", "", "replace_all", true), "2 replacements")
	s.Expect("a.go", "\treturn measure(2, width)\n")
}

func TestSeveralEditsLandTogetherOrNotAtAll(t *testing.T) {
	s := start(t, harness.Files{"a": "one two\n"})
	edit := func(from, to string) harness.Args { return harness.Args{"old_text": from, "new_text": to} }
	s.fails(use("edit_file", "path", "a", "edits", []any{edit("one", "1"), edit("three", "3")}), "nothing was changed", "edit 2 of 2")
	s.Expect("a", "one two\n")
	s.ok(use("edit_file", "path", "a", "edits", []any{edit("one", "1"), edit("1 two", "1 2")}))
	s.Expect("a", "1 2\n")
	harness.Contains(t, s.e.Results(s.turn)[0].Result.Diff, "-one two\n+1 2\n")
}

func TestANewFileHoldsExactlyWhatWasWritten(t *testing.T) {
	s := start(t, harness.Files{"file": ""})
	for name, text := range map[string]string{"a/b/c.txt": "no end", "empty": "", "odd name é": "a\r\nb\n\n"} {
		s.ok(harness.Write(name, text), "Created")
		s.Expect(name, text)
	}
	s.fails(harness.Write("file/below", "x"), "not a directory")
	s.fails(harness.Write("new/", "x"), "folder")
	s.ok(harness.Write("~/note", "x"))
	s.Expect(s.Home+"/note", "x")
}

func TestReplacingAFileNeedsACurrentRead(t *testing.T) {
	s := start(t, harness.Files{"a": "\ufeffone\r\n"})
	s.fails(harness.Write("a", "two\n"), "have not read")
	s.ok(harness.Read("a"))
	s.Write("a", "\ufeffmine\r\n")
	s.fails(harness.Write("a", "two\n"), "has changed")
	s.ok(harness.Edit("a", "mine", "ours"))
	s.fails(harness.Write("a", "two\n"), "has changed")

	s.ok(harness.Read("./a"))
	s.Sh("touch a")
	s.ok(harness.Edit("a", "ours", "one"))
	s.ok(harness.Write(s.Path("a"), "two\nthree\n"))
	s.Expect("a", "\ufefftwo\r\nthree\r\n")
}

func TestLinksAndModesSurviveAnEditAndItsRewind(t *testing.T) {
	s := start(t, harness.Files{"target": "old", "hard": "old", "script": "old", "private": "old"})
	s.Sh("ln -s target link; ln hard twin; chmod 755 script; chmod 600 private")
	if os.Getuid() == 0 {
		s.Sh("chown 1234:1234 private")
	}
	const list = "ls -lnA | awk 'NR > 1 { print $1, $2, $3, $4, $9, $11 }'"
	before := s.Sh(list)
	check := func(want string) {
		t.Helper()
		for _, name := range []string{"link", "target", "hard", "twin", "script", "private"} {
			s.Expect(name, want)
		}
		if now := s.Sh(list); now != before {
			t.Errorf("the folder lists:\n%s\nwant:\n%s", now, before)
		}
	}
	edit := func(name string) fakemodel.Reply { return harness.Edit(name, "old", "new") }
	s.ok(harness.Together(edit("link"), edit("hard"), edit("script"), edit("private")))
	check("new")
	s.e.Rewind(rpc.PlanParams{ThreadID: s.thread, TurnID: s.turn})
	check("old")
}

func TestPermissionIsCheckedWhereALinkLeads(t *testing.T) {
	s := start(t, nil)
	outside := s.Dir("outside")
	s.Write(outside+"/a", "private words\n")
	s.Sh("ln -s " + outside + " out; ln -s " + outside + "/new dangling; ln -s loop loop")
	s.fails(harness.Read("loop"), "loop")
	s.thread = s.e.Thread("auto")
	for _, call := range []fakemodel.Reply{
		harness.Read("out/a"), harness.Write("dangling", "x"), harness.Edit("out/a", "private", "x"),
		harness.Edit("out/a", "private word!", "x"), harness.Read("out/../outside/a"), use("grep", "pattern", "words", "path", "out"),
		use("glob", "pattern", "out/*"),
	} {
		turn := s.e.Start(s.thread, "go", call, fakemodel.Say("done"))
		approval := s.e.Approval()
		harness.Contains(t, strings.Join(approval.Resources, " "), outside)
		s.e.Reject(approval, "")
		s.e.Completed(turn)
	}
	harness.Lacks(t, s.LastRequest().Text(), "private words")
	s.Expect(outside+"/new", harness.Absent)
}

func TestAnApprovalDoesNotCoverWhatChangedMeanwhile(t *testing.T) {
	s := start(t, harness.Files{"dir/a": "old\n", "b": "old\n"})
	outside := s.Dir("outside")
	s.Write(outside+"/a", "old\n")
	approval := s.ask(harness.Edit("dir/a", "old", "new"))
	s.Sh("mv dir moved; ln -s " + outside + " dir")
	s.e.Approve(approval)
	s.e.Completed(s.turn)
	s.Expect(outside+"/a", "old\n")

	approval = s.ask(harness.Read("b"), harness.Write("b", "new\n"))
	s.Write("b", "mine\n")
	s.e.Approve(approval)
	s.e.Completed(s.turn)
	s.Expect("b", "mine\n")
	harness.Contains(t, s.LastRequest().Last().Text, "changed")
}

func TestACrashBeforeTheRenameLeavesTheOldFileAlone(t *testing.T) {
	s := start(t, harness.Files{"a": "old\n"}, harness.EditorConfig{Failpoint: "workspace.beforeRename=kill"})
	s.Model.Script(harness.Edit("a", "old", "new"))
	_, _ = harness.Try(s.e, rpc.TurnStart, rpc.InputParams{ThreadID: s.thread, Input: rpc.Text("go")}) // The owner may die first.
	s.e.Exited()
	s.Expect("a", "old\n")
	s.e.Restart().State(s.thread)
	if files := s.Files(); len(files) != 1 {
		t.Errorf("recovery left %q", files)
	}
}

func TestWrongCallsAreExplained(t *testing.T) {
	s := start(t, harness.Files{"a": "kept"})
	s.fails(use("open_file", "path", "a"), `no tool named "open_file"`, "read_file")
	s.fails(use("read_file", "file_path", "a"), `no argument "file_path"`, "{path: string, offset?: integer, limit?: integer}")
	s.fails(use("read_file", "path", "a", "limit", "ten"), "limit must be of type integer, not string")
	s.fails(use("write_file", "path", "a"), "content is missing")
	s.fails(use("edit_file", "path", "a", "edits", []any{harness.Args{"old_text": "kept"}}), "edits[0].new_text is missing")
	s.fails(harness.Read("a\x00"), "not a path")
	s.ok(use("read_file", "path", "a", "offset", nil), "1\tkept")
	harness.Lacks(t, string(s.LastRequest().Body), `"additionalProperties"`, `"type":[`, `"$ref"`, `"anyOf"`)
}
