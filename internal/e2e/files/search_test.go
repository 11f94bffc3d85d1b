package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func grep(pattern string, more ...any) fakemodel.Reply {
	return use("grep", append(more, "pattern", pattern)...)
}

func glob(pattern string, more ...any) fakemodel.Reply {
	return use("glob", append(more, "pattern", pattern)...)
}

func TestGrepShowsLinesContextOrFiles(t *testing.T) {
	s := start(t, harness.Files{
		"a.go": "1\nhit\n3\nHIT\nhit\n6\n7\n8\nhit\n", "src/b.ts": "\ufeffhit\r\n", "src/deep/c.go": utf16LE("x\r\nhit é\r\n"),
	})
	s.gives(grep("^hit( é)?$"), "a.go:2:hit\na.go:5:hit\na.go:9:hit\nsrc/b.ts:1:hit\nsrc/deep/c.go:2:hit é")
	s.gives(grep("hit", "path", "a.go", "context", 1, "ignore_case", true),
		"a.go-1-1\na.go:2:hit\na.go-3-3\na.go:4:HIT\na.go:5:hit\na.go-6-6\n--\na.go-8-8\na.go:9:hit")
	s.gives(grep("hit", "glob", "*.go", "files_only", true), "a.go\nsrc/deep/c.go")
	s.gives(grep("hit", "glob", "!*.go"), "src/b.ts:1:hit")
	s.gives(grep("hit", "path", "src", "glob", "deep/**"), "src/deep/c.go:2:hit é")
	s.gives(grep("hit", "glob", "!deep", "files_only", true), "a.go\nsrc/b.ts")
	s.gives(grep("hit", "glob", "!src/", "files_only", true), "a.go")
	s.gives(grep("hit", "glob", "src/", "files_only", true), "src/b.ts\nsrc/deep/c.go")
	s.gives(grep("hit", "glob", "./*.go", "files_only", true), "a.go")
	s.gives(grep("absent"), "No matches in 3 files.")
	s.fails(grep("hit("), "missing closing )", "RE2")
	s.fails(grep(`hit\n3`), "within one line")
	s.fails(grep(`\r$`), "without its line end")
	s.fails(grep("hit", "glob", "[a"), "not a glob")
	s.fails(grep("hit", "path", "gone"), "does not exist")
}

func TestSearchesSkipWhatIsIgnoredSecretOrElsewhere(t *testing.T) {
	s := start(t, harness.Files{
		".gitignore": "deps/\r\n*.log\r\n", "a": "hit", ".hidden": "hit", "a.log": "hit", "deps/lib/x.js": "hit", ".git/x": "hit",
		"sub/.gitignore": "!keep.log\n", "sub/keep.log": "hit", ".env": "hit=secret", "binary": "hit\x00", "denied/a": "hit",
	})
	s.Settings("[permissions]\ndeny = [\"read(denied/**)\"]\n")
	s.Write(s.Dir("outside")+"/a", "hit")
	s.Sh("ln -s ../outside folder; ln -s ../outside/a file; ln -s .env plain; mkfifo pipe")
	s.gives(grep("hit"), ".hidden:1:hit\na:1:hit\nsub/keep.log:1:hit\n[Not searched, since they may hold secrets or a rule denies them: .env, denied/a.]")
	s.gives(grep("hit", "path", "deps"), "deps/lib/x.js:1:hit")
	s.fails(grep("hit", "path", "binary"), "binary file")
	s.gives(glob("*.{log,js}"), "sub/keep.log")
	s.gives(glob("deps/**/*.js"), "deps/lib/x.js")
	s.gives(glob("f*"), "file\nfolder")

	approval := s.ask(grep("hit", "path", "plain"))
	harness.Contains(t, strings.Join(approval.Resources, " "), ".env")
	s.e.Reject(approval, "")
	s.e.Completed(s.turn)
}

func TestCredentialsAndRecordsAreNotReadUnaskedWhereTheHomeFolderIsTheWorkspace(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	data := p.Home + "/data"
	p.Write(p.Home+"/notes", "hit open")
	p.Write(p.Home+"/.config/gh/hosts.yml", "hit hush")
	p.Write(data+"/note", "hit hush")
	e := p.Editor(harness.EditorConfig{Root: p.Home, Env: []string{"AGENT_LSP_HOME=" + data}})
	defer func() {
		e.Quit()
		stop := p.Command("stop")
		stop.Dir, stop.Env = p.Home, append(stop.Env, "AGENT_LSP_HOME="+data)
		p.Exec(stop)
	}()
	turn := e.Start(e.Thread(), "go", grep("^hit"), harness.Read(".config/gh/hosts.yml"), harness.Shell("grep -r hit .config"), fakemodel.Say("done"))
	for range 2 {
		e.Reject(e.Approval(), "")
	}
	e.Completed(turn)
	harness.Contains(t, p.LastRequest().Text(), "notes:1:hit open")
	harness.Lacks(t, p.LastRequest().Text(), "hush")
}

func TestGlobPatterns(t *testing.T) {
	s := start(t, harness.Files{"a.go": "", "src/b.go": "", "src/x/c.go": "", "src/x/d.ts": ""})
	s.gives(glob("*.go"), "a.go\nsrc/b.go\nsrc/x/c.go")
	s.gives(glob("./*.go"), "a.go")
	s.gives(glob("*/*.go"), "src/b.go")
	s.gives(glob("src/"), "src/b.go\nsrc/x/c.go\nsrc/x/d.ts")
	s.gives(glob("x/*.ts", "path", "src"), "src/x/d.ts")
	s.gives(glob(s.Path("src/b.go")), "src/b.go")
	s.ok(glob("gone/*"), "No files match")
}

func TestSearchesSeeUnsavedText(t *testing.T) {
	s := start(t, harness.Files{"a": "old\n", "c": "new\n"})
	s.e.Type("a", "x\nnew\n")
	s.e.Type("b", "new\n")
	s.gives(grep("old|new"), "a:2:new\nb:1:new\nc:1:new")
	s.gives(glob("*"), "a\nb\nc")
}

func TestLargeResultsAreTheFirstInOrder(t *testing.T) {
	files := harness.Files{}
	var names, lines []string
	for n := range 600 {
		name := fmt.Sprintf("d%02d/f%03d", n/20, n)
		files[name], names, lines = "hit\n", append(names, name), append(lines, name+":1:hit")
	}
	s := start(t, files)
	s.gives(grep("hit"), strings.Join(lines[:200], "\n")+"\n[These are the first 200. There are more: narrow the pattern, path or glob.]")
	s.gives(glob("f*"), strings.Join(names[:500], "\n")+"\n[And 100 more. Narrow the pattern to see them.]")
}

func TestFilesForAPickerComeBestFirst(t *testing.T) {
	s := start(t, harness.Files{".gitignore": "out/", "out/main.go": "", "cmd/Main.go": "", "domain.go": "", "main/a.go": "", "m/a/i/n": "", "other": ""})
	got := harness.Call(s.e, rpc.WorkspaceFiles, rpc.FilesParams{Query: "main"}).Paths
	if want := []string{"cmd/Main.go", "domain.go", "main/a.go", "m/a/i/n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
