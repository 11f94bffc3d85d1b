package terminal

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestRunKeepsTheModelsWordsApartFromItsCalls(t *testing.T) {
	p := project(t, rpc.ModeFull)
	p.Model.Script(harness.Edit("poem.txt", "two", "TWO"), harness.Shell("seq 100; rm docs/notes.txt; exit 4"),
		fakemodel.Reply{Reasoning: "Pondering", Deltas: []string{"All ", "done."}})
	out := p.CLI("run", "tidy", "up")
	if out.Code != 0 || out.Stdout != "All done.\n" {
		t.Fatalf("got %+v", out)
	}
	harness.Contains(t, out.Stderr, "-two", "+TWO", "│ 10\n", "more lines", "│ 100\n", "Exit code 4", "deleted docs/notes.txt", "2 files changed")
	harness.Lacks(t, out.Stderr, "│ 50\n", "Pondering", "\x1b")
	harness.Contains(t, p.Request(1).Text(), "tidy up")
	harness.Contains(t, cli(p, 0, "log", "--verbose"), "> tidy up", "│ 50\n", "Pondering", "All done.")
}

func TestRunWithoutATerminalRejectsAndSaysSo(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(harness.Edit("poem.txt", "two", "TWO"), fakemodel.Say("I could not."))
	harness.Contains(t, piped(p, 3, "y\n", "run", "fix"), "+TWO", "no terminal", "Rejected 1 call", "I could not.")
	p.Expect("poem.txt", poem)
	harness.Contains(t, p.LastRequest().Text(), "no terminal")
}

func TestRunReadsThePromptFromStandardInput(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	piped(p, 0, "\uFEFFfirst line\r\nsecond line\r\n", "run")
	harness.Contains(t, p.LastRequest().Text(), "first line\nsecond line")
	harness.Lacks(t, p.LastRequest().Text(), "\uFEFF")
	piped(p, 0, "the diff", "run", "--file", "poem.txt", "review:", "-")
	harness.Contains(t, p.LastRequest().Text(), "review:\n\nthe diff", "seven")

	harness.Contains(t, piped(p, 2, " \n", "run"), "no prompt")
	harness.Contains(t, piped(p, 2, "\x00\x01", "run"), "not text")
}

func TestRunContinuesThreadsWithTheirSettings(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	turn(p, fresh("apples"))
	apples := firstID(cli(p, 0, "threads"))
	turn(p, fresh("pears"))
	p.Editor().Thread() // An editor's empty thread is not the one to continue.
	turn(p, next("more"))
	harness.Contains(t, p.LastRequest().Text(), "pears")
	harness.Lacks(t, p.LastRequest().Text(), "apples")

	turn(p, []string{"--thread", apples[:6], "--mode", "full", "--model", "anthropic/other", "again"}, harness.Write("new.txt", "x"))
	p.Expect("new.txt", "x")
	harness.Contains(t, p.LastRequest().Text(), "apples")
	harness.Contains(t, string(p.LastRequest().Body), `"other"`)
}

func TestRunPrintsEventsAsJSON(t *testing.T) {
	p := project(t, rpc.ModeFull)
	const words = "a\x1b[2J\u009bb"
	p.Model.Script(harness.Write("new.txt", "x"), fakemodel.Say(words))
	out := p.CLI("run", "--json", "go")
	var methods []string
	var streamed string
	for line := range strings.Lines(out.Stdout) {
		var event struct {
			Method string    `json:"method"`
			Params rpc.Delta `json:"params"`
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		methods, streamed = append(methods, event.Method), streamed+event.Params.Text
	}
	if out.Code != 0 || streamed != words || methods[len(methods)-1] != "turn/completed" {
		t.Fatalf("got %+v", out)
	}
	harness.Contains(t, strings.Join(methods, " "), "thread/entry", "workspace/didEdit")
	harness.Lacks(t, out.Stdout, "\x1b", "\u009b")
}

func TestAFailedTurnExitsWithOneAndCanBeResumed(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	p.Model.Script(fakemodel.Reply{Status: 400, Error: "the moon is wrong"}, fakemodel.Say("Better."))
	harness.Contains(t, cli(p, 1, "run", "go"), "the moon is wrong")
	harness.Contains(t, cli(p, 0, "run", "--continue"), "Better.")
	harness.Contains(t, cli(p, 2, "run", "--continue"), "no unfinished turn")
}

func TestWithNoModelRunAndDoctorSayWhatToSet(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Provider: "none"})
	harness.Contains(t, cli(p, 1, "run", "go"), "ANTHROPIC_API_KEY")
	harness.Contains(t, cli(p, 1, "doctor"), "FAIL  provider", "ANTHROPIC_API_KEY", "consistent")
}

func TestMistakesOnTheCommandLineNameTheNextStep(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	harness.Contains(t, cli(p, 2, "rewnd"), "rewind")
	harness.Contains(t, cli(p, 2, "run", "--colour", "x"), "--colour", "agent-lsp run --help")
	harness.Contains(t, cli(p, 2, "run", "--mode", "yolo", "x"), "yolo", "auto")
	harness.Contains(t, cli(p, 2, "run", "--model", "sonnet", "x"), "provider/model")
	harness.Contains(t, cli(p, 2, "-C", "nowhere", "threads"), "nowhere")
	harness.Contains(t, cli(p, 2, "rewind", "--turn", "1", "--undo"), "undo")
	harness.Contains(t, cli(p, 2, "fix the bug"), `agent-lsp run "`)
	harness.Contains(t, cli(p, 2, "run", "--file", "missing.txt", "x"), "missing.txt")
	harness.Contains(t, cli(p, 0, "threads", "list"), `No threads with the text "list"`)
	harness.Contains(t, cli(p, 1, "rewind"), "no threads", "agent-lsp run")
	harness.Contains(t, cli(p, 1, "log", "NOPE"), "NOPE", "agent-lsp threads")
	if n := len(p.Model.Requests()); n != 0 {
		t.Errorf("the model got %d requests", n)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	p := project(t, rpc.ModeFull)
	const attack = "\x1b]0;title\x07\x1b[2J\r\u009b\u202e"
	name := "a" + attack + "\n  restore forged.txt"
	p.Model.ScriptSide(fakemodel.Say(attack))
	all := turn(p, fresh("go"+attack), fakemodel.Reply{Deltas: []string{"\x1b", "[2J\r", "x"}, Calls: harness.Write(name, attack+"text\n").Calls},
		harness.Shell(`printf '\033[2J\a\n'; printf 'x' > "$(printf 'b\033[2J')"`))
	for _, args := range [][]string{{"log", "-v"}, {"log", "--turns"}, {"threads"}, {"diff"}, {"diff", "--stat"}, {"history", name}, {"export"}, {"rewind", "--yes"}} {
		all += cli(p, 0, args...)
	}
	harness.Lacks(t, all, "\x1b", "\x07", "\r", "\u009b", "\u202e")
	harness.Contains(t, all, `\x1b[2J`, `\u202e`)
	harness.Lacks(t, cli(p, 0, "rewind", "--undo", "--dry-run"), "\n  restore forged")
}

func TestFlagsThatLSPClientsAddAreTolerated(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	for _, args := range [][]string{{"--stdio", "--clientProcessId=7"}, {"--clientProcessId", "7", "--stdio"}} {
		conn, err := rpc.Connect(p.Context(), p.Start(p.Command(args...)), nil, rpc.AgentClient(p.Root, rpc.ClientCapabilities{}))
		if err != nil {
			t.Fatalf("%v: %v", args, err)
		}
		_ = conn.Close()
	}
}
