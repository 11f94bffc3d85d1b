package rewind

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// TestRandomHistoriesKeepThePromises plays each seed with the watcher on, and against that
// with it off or, for every fourth seed, at its limit.
// AGENT_LSP_REWIND_SEEDS sets how many there are.
func TestRandomHistoriesKeepThePromises(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("AGENT_LSP_REWIND_SEEDS"))
	for seed := range max(seeds, 4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			watched := play(t, seed, "on")
			if expect(t, "the story with the watcher", watched, play(t, seed, []string{"off", "off", "off", "3"}[seed%4])); t.Failed() {
				t.Log(strings.Join(watched, "\n"))
			}
		})
	}
}

var pool = []string{"a", "b", "c", "d", "d/a", "d/b", "d/e", "d/e/a", "x y/é"}

// event is something that changed the tree: a turn, or else someone else.
type event struct {
	turn   rpc.TurnID
	before tree
	after  tree
}

// world is the simple model: whole snapshots, and each thread's turns.
type world struct {
	*project
	r        *rand.Rand
	alone    bool // One author, one line of work.
	threads  []rpc.ThreadID
	branches map[rpc.ThreadID][]rpc.TurnID
	events   []event
	now      tree
	lines    int
	story    []string
}

func play(t *testing.T, seed int, watch string) []string {
	content := files{"a": numbered(12), "b": numbered(9, 1, "b"), "d/a": numbered(15, 1, "d/a"), "d/e/a": "one\n"}
	w := &world{
		project: start(t, harness.Config{Files: content, Env: []string{"AGENT_LSP_WATCH=" + watch}}),
		r:       rand.New(rand.NewPCG(uint64(seed), 0)), alone: seed%3 == 0, branches: map[rpc.ThreadID][]rpc.TurnID{},
	}
	defer func() {
		if t.Failed() {
			t.Logf("with the watcher %s:\n%s", watch, strings.Join(w.story, "\n"))
		}
	}()
	if w.threads, w.now = []rpc.ThreadID{w.thread}, w.snapshot(); !w.alone {
		w.threads = append(w.threads, w.e.Thread())
	}
	for range 40 {
		w.step()
	}
	return w.story
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (w *world) tell(format string, args ...any) {
	w.story = append(w.story, strings.ReplaceAll(fmt.Sprintf(format, args...), w.Dir("outside"), "outside"))
}

func (w *world) step() {
	slot := w.r.IntN(len(w.threads))
	w.thread = w.threads[slot]
	switch n := w.r.IntN(20); {
	case n < 5 && !w.alone:
		w.userEdit()
	case n < 13 || len(w.branches[w.thread]) == 0:
		w.agentTurn(slot)
	case n < 18:
		w.rewind(slot)
	case n < 19:
		w.tell("thread %d is forked and deleted", slot)
		branch := w.branches[w.thread]
		fork := harness.Call(w.e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: w.thread, TurnID: branch[len(branch)-1]}).Thread.ID
		harness.Call(w.e, rpc.ThreadDelete, rpc.ThreadParams{ThreadID: w.thread})
		w.threads[slot], w.branches[fork] = fork, branch
	default:
		w.disturb()
	}
}

func (w *world) disturb() {
	if w.r.IntN(2) == 0 {
		w.tell("collect")
		harness.Call(w.e, rpc.StoreGC, rpc.Empty{})
		return
	}
	w.tell("kill")
	w.Kill()
	w.revive()
}

func (w *world) happened(turn rpc.TurnID) {
	w.events = append(w.events, event{turn, w.now, w.snapshot()})
	w.now = w.events[len(w.events)-1].after
}

func (w *world) line(author string) string {
	w.lines++
	return fmt.Sprintf("%s %d.", author, w.lines)
}

// someLine returns a regular file with one of its lines, if there is one.
func (w *world) someLine() (path, line string) {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(w.now)) {
		if w.now[path].Mode.IsRegular() && w.now[path].Content != "" {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return "", ""
	}
	path = pick(w.r, paths)
	return path, pick(w.r, slices.Collect(strings.Lines(w.now[path].Content)))
}

func (w *world) userEdit() {
	w.history("a") // A person is slower than the audit, which this waits for.
	if path, line := w.someLine(); path != "" && w.r.IntN(4) > 0 {
		added := w.line("user") + "\n"
		w.tell("the user adds %q after %q in %s", added, line, path)
		w.Write(path, strings.Replace(w.now[path].Content, line, line+added, 1))
	} else {
		script := w.script("user")
		w.tell("the user runs %s", script)
		w.Exec(w.Program("sh", "-c", script))
	}
	w.happened("")
}

func (w *world) script(author string) string {
	path, line := strconv.Quote(pick(w.r, pool)), w.line(author)
	script := strings.NewReplacer("P", path, "Q", strconv.Quote(pick(w.r, pool)), "L", line).Replace(pick(w.r, []string{
		`mkdir -p "$(dirname P)"; echo L >>P`, `mkdir -p "$(dirname P)"; echo L >>P`, `rm -rf P`, `mv P Q`, `mkdir -p P`,
		`rm -rf P; echo L >P`, `rm -rf P; mkdir P; echo L >P/a`, `rm -rf P; ln -s Q P`, `chmod 700 P`, `chmod 755 P`,
		`printf 'L\n\0\n' >P`, `test -f P && : >P`, "U", "U",
	}))
	if script == "U" {
		return "test -f " + path + " && test ! -h " + path + " && " + w.unheard(path, line)
	}
	return script
}

func (w *world) call() fakemodel.Reply {
	path, line := w.someLine()
	switch n := w.r.IntN(10); {
	case n < 4 && path != "":
		return edit(path, line, pick(w.r, []string{line, ""})+w.line("agent")+"\n")
	case n < 5:
		return write(pick(w.r, pool), w.line("agent")+"\n")
	}
	return shell(w.script("agent"))
}

func (w *world) agentTurn(slot int) {
	var calls []fakemodel.Reply
	for range 1 + w.r.IntN(3) {
		calls = append(calls, w.call())
		w.tell("thread %d calls %q", slot, calls[len(calls)-1].Calls[0].Args)
	}
	var turn rpc.TurnID
	if w.r.IntN(8) > 0 {
		turn = w.e.Run(w.thread, "go", calls...)
	} else {
		// Each failpoint is certain to be reached by one of these.
		calls = append(calls, write(w.line("crash"), "new\n"), shell("touch ."))
		failpoint := pick(w.r, []string{"checkpoint.beforeWrite", "workspace.beforeRename", "checkpoint.afterWrite", "checkpoint.commandRan", "agent.caused"})
		w.tell("and dies at %s", failpoint)
		w.arm(failpoint + "=kill")
		turn = w.crashIn(calls...)
		w.usage()
	}
	w.branches[w.thread] = append(slices.Clip(w.branches[w.thread]), turn)
	w.happened(turn)
}

func (w *world) rewind(slot int) {
	branch := w.branches[w.thread]
	at := max(len(branch)-1-w.r.IntN(4), 0)
	params, turns := w.since(branch[at]), branch[at:]
	if n := w.r.IntN(6); n == 0 && !w.alone {
		params.Only, turns = true, turns[:1]
	} else if n == 1 && !w.alone {
		params.Scope = rpc.RewindFiles
	} else {
		w.branches[w.thread] = branch[:at]
	}
	force := w.alone || w.r.IntN(4) == 0
	w.tell("thread %d rewinds %d turns from %d back, scope %q, force %v", slot, len(turns), len(branch)-at, params.Scope, force)
	before, others := w.now, w.othersSince(turns)
	result := w.applyChecked(params, force)
	w.checkExact(turns[0], others, result)
	if !force {
		w.checkUserLines(before)
	}
	if w.r.IntN(3) == 0 {
		if w.r.IntN(3) == 0 {
			w.disturb()
		}
		w.tell("which is undone")
		w.applyChecked(rpc.PlanParams{RewindID: result.RewindID}, false)
		w.expectTree(before) // Undoing gives back the exact state.
		w.branches[w.thread] = branch
	}
}

// applyChecked checks that what is applied is what was previewed, crash or not.
func (w *world) applyChecked(params rpc.PlanParams, force bool) rpc.ApplyResult {
	crash := w.r.IntN(8) == 0
	if crash {
		w.arm(pick(w.r, []string{"checkpoint.rewindIntended", "checkpoint.rewindRestored"}) + "=kill")
	}
	plan, before := harness.Call(w.e, rpc.RewindPlan, params), w.now
	w.tell("  %q, crash %v", lines(plan.Files), crash)
	apply := rpc.ApplyParams{PlanID: plan.PlanID}
	for _, f := range plan.Files {
		if force && (f.Status == rpc.FileHeld || f.Status == rpc.FileConflict) {
			apply.Force = append(apply.Force, f.Path)
		}
	}
	if crash {
		_, _ = harness.Try(w.e, rpc.RewindApply, apply)
		w.revive()
	}
	result := harness.Call(w.e, rpc.RewindApply, apply)
	w.happened("")
	unexplained := changedPaths(before, w.now)
	for i, f := range plan.Files {
		due := f.Status == rpc.FileOK || f.Status == rpc.FileMerged || slices.Contains(apply.Force, f.Path)
		now, exists := w.now[f.Path]
		asPreviewed := exists == (f.Action == rpc.ActionRestore) && (f.Target == "" || f.Target == fmt.Sprintf("%x", sha256.Sum256([]byte(now.Content))))
		if result.Files[i].Applied != due || due && !asPreviewed {
			w.T.Fatalf("previewed %+v\nreported %+v\nfound %+v", f, result.Files[i], now)
		}
		if due {
			maps.DeleteFunc(unexplained, func(path string, _ bool) bool { return path == f.Path || strings.HasPrefix(f.Path, path+"/") })
		}
	}
	if len(unexplained) > 0 {
		w.T.Fatalf("the rewind changed %v without saying so", unexplained)
	}
	return result
}

func changedPaths(before, after tree) map[string]bool {
	changed := map[string]bool{}
	for _, side := range []tree{before, after} {
		for path := range side {
			if before[path] != after[path] {
				changed[path] = true
			}
		}
	}
	return changed
}

func (w *world) eventOf(turn rpc.TurnID) int {
	return slices.IndexFunc(w.events, func(e event) bool { return e.turn == turn })
}

// othersSince returns the paths that anything but these turns has changed since the first began.
func (w *world) othersSince(turns []rpc.TurnID) (paths []string) {
	for _, e := range w.events[w.eventOf(turns[0]):] {
		if !w.alone && !slices.Contains(turns, e.turn) {
			paths = slices.AppendSeq(paths, maps.Keys(changedPaths(e.before, e.after)))
		}
	}
	return paths
}

// checkExact checks that a path that had no other author has its exact bytes, mode or link again.
func (w *world) checkExact(first rpc.TurnID, others []string, result rpc.ApplyResult) {
	for _, f := range result.Files {
		if !f.Applied && f.Status == rpc.FileHeld {
			others = append(others, f.Path)
		}
	}
	want := w.events[w.eventOf(first)].before
	for path := range changedPaths(want, w.now) {
		top, _, _ := strings.Cut(path, "/")
		near := func(other string) bool {
			return strings.HasPrefix(other+"/", path+"/") || strings.HasPrefix(path, other+"/") || other == top
		}
		if !slices.ContainsFunc(others, near) {
			w.T.Fatalf("%s is %+v, and was %+v", path, w.now[path], want[path])
		}
	}
}

// checkUserLines checks that every line of the user's is still in some file.
func (w *world) checkUserLines(before tree) {
	for path, n := range before {
		for line := range strings.Lines(n.Content) {
			holds := func(n node) bool { return strings.Contains(n.Content, line) }
			if strings.HasPrefix(line, "user") && !slices.ContainsFunc(slices.Collect(maps.Values(w.now)), holds) {
				w.T.Fatalf("the user's line %q in %s is lost", line, path)
			}
		}
	}
}
