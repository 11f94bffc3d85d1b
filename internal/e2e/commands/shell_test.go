package commands

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func start(t *testing.T, config harness.Config) (*harness.Project, *harness.Editor) {
	t.Parallel()
	config.Mode = rpc.ModeFull
	p := harness.New(t, config)
	return p, p.Editor()
}

func shell(command, option string, value any) fakemodel.Reply {
	return fakemodel.Use("shell", harness.Args{"command": command, option: value})
}

func TestCommandReportsOutputAndExitCode(t *testing.T) {
	p, e := start(t, harness.Config{})
	results := e.Calls(e.Thread(), harness.Shell("pwd; echo warn >&2; exit 3"), harness.Shell("true"), harness.Shell("kill -9 $$"), harness.Shell(" "))
	for i, want := range []string{p.Root + "\nwarn\n[Exit code 3]", "[No output]", "[Exit code 137]", "the command is empty"} {
		harness.Contains(t, results[i].Text, want)
		if failed := results[i].Result.Status == rpc.CallFailed; failed != (i != 1) {
			t.Errorf("call %d has the status %s", i, results[i].Result.Status)
		}
	}
}

func TestOutputIsShownWhileTheCommandRuns(t *testing.T) {
	p, e := start(t, harness.Config{})
	turn := e.Start(e.Thread(), "go", harness.Shell(`printf 'early \303'; until [ -e go ]; do sleep 0.01; done; printf '\251'`))
	harness.Await(e, rpc.TurnDelta, func(d rpc.Delta) bool { return d.Kind == rpc.DeltaToolOutput && d.Text == "early " })
	p.Write("go", "")
	e.Completed(turn)
	harness.Await(e, rpc.TurnDelta, func(d rpc.Delta) bool { return d.Text == "é" })
}

func TestCommandsGetTheClientsEnvironmentWithoutProviderKeys(t *testing.T) {
	p, _ := start(t, harness.Config{Env: []string{"WINDOW=first"}})
	bin := p.Dir("bin")
	p.Write(bin+"/only-here", "#!/bin/sh\nenv\n")
	p.Sh("chmod +x " + bin + "/only-here")
	second := p.Editor(harness.EditorConfig{Env: []string{"WINDOW=second", "OPENAI_API_KEY=dummy", "GEMINI_API_KEY=dummy", "PATH=" + bin + ":" + os.Getenv("PATH")}})
	text := second.Calls(second.Thread(), harness.Shell("only-here"))[0].Text
	harness.Contains(t, text, "WINDOW=second")
	harness.Lacks(t, text, "API_KEY")
}

func TestNothingWaitsForAPerson(t *testing.T) {
	_, e := start(t, harness.Config{Git: true, Env: []string{"PAGER=sleep 600", "GIT_EDITOR=sleep 600 #"}})
	results := e.Calls(e.Thread(),
		harness.Shell("git --paginate log"), harness.Shell("git commit --allow-empty"), harness.Shell("cat"), harness.Shell("read x </dev/tty"),
		harness.Shell("for fd in 3 4 5 6 7 8 9; do (: <&$fd) 2>/dev/null && echo inherited $fd; done; true"))
	for i, want := range []string{"start", "empty commit message", "[No output]", "/dev/tty", "[No output]"} {
		harness.Contains(t, results[i].Text, want)
	}
}

func TestTimeoutReturnsWhatWasPrinted(t *testing.T) {
	_, e := start(t, harness.Config{})
	text := e.Calls(e.Thread(), shell("echo partial; sleep 600", "timeout_seconds", 2))[0].Text
	harness.Contains(t, text, "partial", "Timed out after 2s")
}

func TestHugeOutputKeepsItsEndsAndCountsTheRest(t *testing.T) {
	_, e := start(t, harness.Config{})
	const size = 50_000_000
	results := e.Calls(e.Thread(),
		harness.Shell(fmt.Sprintf("printf START; yes | head -c %d; printf END", size-8)),
		harness.Shell(fmt.Sprintf("printf START; head -c %d /dev/zero | tr '\\0' x; printf END", size-8)))
	for _, r := range results {
		m := regexp.MustCompile(`(?s)^(START.*)\n\[(\d+) bytes left out\]\n(.*END)`).FindStringSubmatch(r.Text)
		if m == nil || len(r.Text) > 33<<10 || r.Result.ArtifactID == "" {
			t.Fatalf("a result of %d bytes, with the artifact %q: %.100q", len(r.Text), r.Result.ArtifactID, r.Text)
		}
		if cut, _ := strconv.Atoi(m[2]); len(m[1])+cut+len(m[3]) != size {
			t.Errorf("%d, %d and %d bytes do not make %d", len(m[1]), cut, len(m[3]), size)
		}
	}
	shown := 0
	for _, d := range harness.All(e, rpc.TurnDelta) {
		shown += len(d.Text)
	}
	if shown > 3<<20 {
		t.Errorf("the editor was sent %d bytes", shown)
	}
}

func TestBinaryOutputBecomesText(t *testing.T) {
	_, e := start(t, harness.Config{})
	results := e.Calls(e.Thread(), harness.Shell(`printf 'a\0\377b'`), harness.Shell("yes é | tr -d '\\n' | head -c 100001"))
	harness.Contains(t, results[0].Text, "a??b")
	if text := results[1].Text; !utf8.ValidString(text) || strings.Count(text, "?") > 1 {
		t.Errorf("a character was cut in two: %d marks", strings.Count(text, "?"))
	}
}

func TestModelIsToldWhichFilesAreUnsaved(t *testing.T) {
	_, e := start(t, harness.Config{Files: harness.Files{"a.txt": "old\n"}})
	e.Type("a.txt", "new\n")
	harness.Contains(t, e.Calls(e.Thread(), harness.Shell("cat a.txt"))[0].Text, "old", "Unsaved", "a.txt")
}
