package acp

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// A wire is a client that decodes nothing but answers, and ignores requests. The SDK's would cost more than the agent.
type wire struct {
	p       *harness.Project
	process *harness.Process
	lines   *bufio.Reader
	session string
	updates []byte // Those of the last request.
}

func dial(p *harness.Project) *wire {
	w := &wire{p: p, process: p.Start(p.Command("acp"))}
	w.lines = bufio.NewReaderSize(w.process, 64<<10)
	w.call("initialize", harness.Args{"protocolVersion": 1})
	return w
}

func (w *wire) call(method string, params harness.Args) {
	request, _ := json.Marshal(harness.Args{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	_, _ = w.process.Write(append(request, '\n'))
	for w.updates = w.updates[:0]; ; {
		line, err := w.lines.ReadBytes('\n')
		if bytes.Contains(line[:min(len(line), 50)], []byte(`"method"`)) {
			w.updates = append(w.updates, line...)
			continue
		}
		var answer struct {
			Result *struct {
				Session string `json:"sessionId"`
			} `json:"result"`
		}
		if err != nil || json.Unmarshal(line, &answer) != nil || answer.Result == nil {
			w.p.T.Fatalf("%s: %s (%v)", method, line, err)
		}
		if answer.Result.Session != "" {
			w.session = answer.Result.Session
		}
		return
	}
}

func (w *wire) create() *wire {
	w.call("session/new", harness.Args{"cwd": w.p.Root, "mcpServers": []any{}})
	return w
}

func (w *wire) load(session string) *wire {
	w.session = session
	w.call("session/load", harness.Args{"sessionId": session, "cwd": w.p.Root, "mcpServers": []any{}})
	return w
}

func (w *wire) prompt(text string, reply fakemodel.Reply) {
	w.p.Model.Script(reply)
	w.call("session/prompt", harness.Args{"sessionId": w.session, "prompt": []harness.Args{{"type": "text", "text": text}}})
}

// longThread leaves no process running.
func longThread(p *harness.Project, turns int) (session string) {
	p.Model.SkipChecks()
	w := dial(p).create()
	for i := range turns {
		w.prompt(fmt.Sprintf("question %d.", i), fakemodel.Say(strings.Repeat("lorem ipsum ", 40)))
	}
	w.process.Kill()
	p.Stop()
	return w.session
}

func TestAThreadOfSeveralPagesIsReplayedWholeAndInOrder(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	const turns = 140
	session := longThread(p, turns)
	replayed := strings.Split(string(dial(p).load(session).updates), `"user_message_chunk"`)[1:]
	expect(t, "turns", len(replayed), turns)
	for i, turn := range replayed {
		harness.Contains(t, turn, fmt.Sprintf("question %d.", i), "lorem ipsum")
	}
}

func TestASlowClientOfTheSDKLoadsALongThread(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{NoRace: true, Files: harness.Files{"poem.txt": poem}})
	p.Model.SkipChecks()
	other := p.Editor()
	thread := other.Thread()
	calls := harness.Together(slices.Repeat([]fakemodel.Reply{harness.Read("poem.txt")}, 300)...)
	other.Run(thread, "go", calls, calls)

	e := connect(p, sdk.FileSystemCapabilities{})
	e.mu.Lock()
	e.lag = 200 * time.Microsecond
	e.mu.Unlock()
	e.load(sdk.SessionId(thread))
	expect(t, "results", len(all(e, toolUpdates)), 600)
}

func TestLongTextComesInLinesThatTheSDKReads(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{NoRace: true})
	const repeats = 400_000 // 12 MiB as JSON.
	w := dial(p).create()
	w.prompt("go", fakemodel.Say(strings.Repeat("\x01\x01\x01\x01\x01€", repeats)))
	expect(t, "whole characters", bytes.Count(w.updates, []byte("€")), repeats)
	for line := range bytes.Lines(w.updates) {
		expect(t, "a line is under 10 MiB", len(line) < 10<<20, true)
	}
}

// cold times work in a new adapter, with no owner running.
func cold(b *testing.B, p *harness.Project, work func(*wire)) {
	for b.Loop() {
		w := dial(p)
		work(w)
		b.StopTimer()
		w.process.Kill()
		p.Stop()
		b.StartTimer()
	}
}

func BenchmarkSpawnToSession(b *testing.B) { cold(b, harness.New(b), func(w *wire) { w.create() }) }

func BenchmarkSpawnLoadAndTurnOf1000Turns(b *testing.B) {
	p := harness.New(b)
	session := longThread(p, 1000)
	cold(b, p, func(w *wire) { w.load(session).prompt("more", fakemodel.Say("Done.")) })
}

func BenchmarkTurn(b *testing.B) {
	for _, deltas := range []int{1, 20_000} {
		b.Run(fmt.Sprint(deltas, "-deltas"), func(b *testing.B) {
			p := harness.New(b)
			p.Model.SkipChecks()
			w, reply := dial(p), fakemodel.Reply{Deltas: slices.Repeat([]string{"word "}, deltas)}
			for b.Loop() {
				b.StopTimer()
				w.create().prompt("warm up", fakemodel.Say("Done."))
				b.StartTimer()
				w.prompt("go", reply)
			}
		})
	}
}
