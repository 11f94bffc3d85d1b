// Package faults gives the binary broken disks, damaged stores, bad providers and input past its limits.
package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func input(id rpc.ThreadID, text string) rpc.InputParams {
	return rpc.InputParams{ThreadID: id, Input: rpc.Text(text)}
}

// call runs one call that must end with status, and returns what the model was told.
func call(t testing.TB, e *h.Editor, reply fakemodel.Reply, status rpc.CallStatus) string {
	t.Helper()
	result := e.Calls(e.Thread(rpc.ModeFull), reply)[0]
	if result.Result.Status != status {
		t.Errorf("%s ended as %s, want %s: %.300s", result.Result.Name, result.Result.Status, status, result.Text)
	}
	return result.Text
}

func expectChat(t testing.TB, e *h.Editor) {
	t.Helper()
	id := e.Thread()
	e.Run(id, "still there?", fakemodel.Say("yes"))
	h.Contains(t, strings.Join(e.Texts(id), "|"), "still there?|yes")
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func TestADeletedWorkspaceIsNamedAndComesBack(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Files: h.Files{"a.txt": "old\n", "d/b.txt": "b\n"}})
	e := p.Editor()
	before := h.Call(e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{}).CheckpointID
	must(t, os.RemoveAll(p.Root))
	h.Contains(t, call(t, e, h.Edit("a.txt", "old", "new"), rpc.CallFailed), "a.txt")
	h.Contains(t, call(t, e, h.Shell("touch made"), rpc.CallFailed), p.Root)
	expectChat(t, e)
	e.Rewind(rpc.PlanParams{CheckpointID: before})
	p.Expect("a.txt", "old\n")
	p.Expect("d/b.txt", "b\n")
	call(t, e, h.Shell("cat a.txt"), rpc.CallCompleted)
}

func flipByte(t testing.TB, path string, where float64) {
	data, err := os.ReadFile(path)
	must(t, err)
	data[int(where*float64(len(data)-1))] ^= 0xff
	must(t, os.WriteFile(path, data, 0o600))
}

func tablesBySize(p *h.Project) []string {
	tables, _ := filepath.Glob(p.WorkspaceDir() + "/store/*.sst")
	slices.SortFunc(tables, func(a, b string) int { return len(p.Read(a)) - len(p.Read(b)) })
	return tables
}

func TestADamagedTableFailsItsReadersAlone(t *testing.T) {
	t.Parallel()
	files := h.Files{} // Enough for the first capture to write them as a table of their own.
	for i := range byte(100) {
		files[fmt.Sprint(i)] = noise(i, 16<<10)
	}
	p := h.New(t, h.Config{Mode: rpc.ModeFull, Damaged: true, NoRace: true, Files: files})
	e := p.Editor()
	id := e.Thread()
	turn := e.Run(id, "clean up", h.Shell("rm *"))
	p.Stop()
	tables := tablesBySize(p)
	flipByte(t, tables[len(tables)-1], 0.5)

	e = e.Restart()
	if len(h.Call(e, rpc.StoreCheck, rpc.Empty{}).Problems) == 0 {
		t.Error("the check finds nothing")
	}
	expectChat(t, e)
	lost := 0
	for _, f := range e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn}).Files {
		if f.Status == rpc.FileUnrestorable {
			lost, files[f.Path] = lost+1, h.Absent
		}
	}
	if lost == 0 || lost > 2 {
		t.Errorf("%d files are unrestorable, want those of one block", lost)
	}
	for path, text := range files {
		p.Expect(path, text)
	}
}

func TestADamagedChangeLogStopsSideEffectsAndNotChat(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Damaged: true, Files: h.Files{"a": "old\n"}})
	e := p.Editor()
	h.Call(e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{})
	p.Stop()
	e = e.Restart() // The table that this writes has only blobs and the change log.
	p.Stop()
	flipByte(t, tablesBySize(p)[0], 0.1)

	e = e.Restart()
	expectChat(t, e)
	h.Contains(t, call(t, e, h.Edit("a", "old", "new"), rpc.CallFailed), "damaged")
	h.Contains(t, call(t, e, h.Shell("rm a"), rpc.CallFailed), "damaged")
	p.Expect("a", "old\n")
}

// Whatever part of a table is hit, the answer is the truth or an error that names the damage.
func TestDamageAnywhereInATableIsNeverServedAndNeverCrashes(t *testing.T) {
	for _, where := range []float64{0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97, 1} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			p := h.New(t, h.Config{Mode: rpc.ModeFull, Damaged: true, NoRace: true, Files: h.Files{"a": noise(1, 6000)}})
			e := p.Editor()
			id := e.Thread()
			e.Run(id, "question", h.Shell("rm a; seq 2000"), fakemodel.Say("answer"))
			want := e.Texts(id)
			p.Stop()
			e.Restart() // Opening turns the log into a table.
			p.Stop()
			flipByte(t, tablesBySize(p)[0], where)

			e, err := p.TryEditor(h.EditorConfig{})
			if err != nil {
				h.Contains(t, err.Error(), "damaged", p.WorkspaceDir()+"/store", "move it away")
				must(t, os.Rename(p.WorkspaceDir()+"/store", p.Dir("aside")+"/store"))
				expectChat(t, p.Editor())
				return
			}
			page, err := h.Try(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id})
			if err != nil && (rpc.CodeOf(err) != rpc.CodeCorrupt || strings.Contains(err.Error(), "\n")) {
				t.Errorf("%v [%s]", err, rpc.CodeOf(err))
			} else if err == nil && page.Unreadable == 0 && !slices.Equal(e.Texts(id), want) {
				t.Errorf("the thread reads %.100q", e.Texts(id))
			}
		})
	}
}

func TestAStalledProviderHoldsUpItsThreadAlone(t *testing.T) {
	t.Parallel()
	p := h.New(t)
	e := p.Editor()
	id := e.Thread()
	turn := e.Start(id, "go", fakemodel.Reply{Text: "so far", Stall: true})
	h.Await(e, rpc.TurnDelta, nil)
	expectChat(t, e)
	h.Call(e, rpc.TurnCancel, rpc.ThreadParams{ThreadID: id})
	e.Ended(turn)
	h.Contains(t, strings.Join(e.Texts(id), "|"), "go|so far")
}

func TestAProviderThatLiesAboutUsageSpoilsNoThread(t *testing.T) {
	t.Parallel()
	p := h.New(t)
	e := p.Editor()
	for _, tokens := range []int{-5_000_000, 1 << 62} {
		id := e.Thread()
		for range 3 {
			e.Run(id, "go", fakemodel.Reply{Text: "fine", Usage: &fakemodel.Usage{Input: tokens, Output: tokens}})
		}
		if s := e.State(id); s.Usage.InputTokens < 0 || s.Usage.OutputTokens < 0 || s.ContextTokens < 0 || s.ContextTokens > s.ContextWindow {
			t.Errorf("told of %d tokens, the thread has %+v and a context of %d", tokens, s.Usage, s.ContextTokens)
		}
	}
}

func TestACaptureThatNeverEndsHoldsUpNeitherTheModelNorAnEdit(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Files: h.Files{"a": "old\n"}})
	e := p.Editor(h.EditorConfig{Failpoint: "checkpoint.captureRead=hang"})
	call(t, e, h.Edit("a", "old", "new"), rpc.CallCompleted)
	p.Expect("a", "new\n")
	p.Kill()
}
