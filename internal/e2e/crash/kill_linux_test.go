package crash

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	clients         = 3
	killsPerProject = 10
	eventsPerRound  = 36 // About as many entries as the clients' work makes.
)

// AGENT_LSP_KILLS sets the number of kills. Each seed is a project that takes ten.
func TestKillsAtRandomMomentsBreakNoPromise(t *testing.T) {
	t.Parallel()
	kills, _ := strconv.Atoi(os.Getenv("AGENT_LSP_KILLS"))
	for seed := range cmp.Or(kills, 20) / killsPerProject {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			files := h.Files{}
			for i := range clients {
				files[fmt.Sprint(i, ".lines")] = "END\n"
			}
			p := h.New(t, h.Config{Files: files, Settings: "auto_title = false"})
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			start := h.Call(p.Editor(), rpc.CheckpointCreate, rpc.CheckpointCreateParams{}).CheckpointID
			var s *survivor
			for n := 0; n < killsPerProject && !t.Failed(); n++ {
				s = (&round{p: p, n: n, random: random}).play()
			}
			s.rewindTo(start)
			if got := p.Files(); fmt.Sprint(got) != fmt.Sprint(files) {
				t.Errorf("after a rewind to the start: %.200q", got)
			}
		})
	}
}

// round is the work of several clients, up to a kill.
type round struct {
	witness
	p      *h.Project
	n      int
	random *rand.Rand
	left   atomic.Int64
	due    chan struct{}
}

func (r *round) play() *survivor {
	p := r.p
	r.due = make(chan struct{})
	r.left.Store(1 + r.random.Int64N(eventsPerRound))
	delay, victim := time.Duration(r.random.IntN(3000))*time.Microsecond, r.random.IntN(5)
	p.Model.Reset()
	var workers []*worker
	for i := range clients {
		workers = append(workers, r.hire(i))
	}
	owner := p.Owner()
	var working sync.WaitGroup
	for _, w := range workers {
		working.Go(w.work)
	}
	finished := make(chan struct{})
	go func() { working.Wait(); close(finished) }()
	select {
	case <-r.due:
	case <-finished:
	}
	time.Sleep(delay) // Not a wait: it moves the kill off the notification.

	if victim <= 1 {
		workers[r.n%clients].e.Kill()
	}
	if victim >= 1 {
		children := childrenOf(owner)
		_ = syscall.Kill(owner, syscall.SIGKILL)
		for _, pid := range append(children, owner) {
			p.AwaitGone(pid)
		}
		p.Eventually("no process is left in the project", func() bool { return !anyProcessIn(p.Root) })
	}
	<-finished
	for _, w := range workers {
		w.e.Kill()
	}
	return r.inspect()
}

func (r *round) inspect() *survivor {
	p := r.p
	p.Model.Reset()
	s := survive(p, p.Editor(), r.sofar())
	for i := range clients {
		text := p.Read(fmt.Sprint(i, ".big"))
		if first, _, _ := strings.Cut(text, "\n"); text != h.Absent && text != big(first) {
			p.T.Errorf("%d.big is not whole: %d bytes", i, len(text))
		}
	}
	for _, pattern := range []string{p.Dir("tmp") + "/*", p.WorkspaceDir() + "/store/*tmp"} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			p.T.Errorf("left behind: %q", left)
		}
	}
	return s
}

func big(tag string) string { return strings.Repeat(tag+"\n", 4000) }

// worker is a client with one turn to run. The first approves each call, the second delegates, and the third rewinds.
type worker struct {
	*round
	e     *h.Editor
	i     int
	tag   string
	asked chan rpc.Approval
	ended chan rpc.TurnID
}

func (r *round) hire(i int) *worker {
	w := &worker{round: r, i: i, tag: fmt.Sprintf("r%dc%d.", r.n, i), asked: make(chan rpc.Approval, 100), ended: make(chan rpc.TurnID, 100)}
	path := fmt.Sprint(i, ".big")
	replies := []fakemodel.Reply{
		h.Together(addLine(fmt.Sprint(i, ".lines"), w.tag), command(w.tag, "echo "+w.tag+" >> "+fmt.Sprint(i, ".log"))),
		h.Together(h.Read(path), h.Write(path, big(w.tag))),
	}
	if i == 1 {
		errand := fmt.Sprintf("errand %d.", r.n)
		r.p.Model.Script(when(errand, replies...)...)
		replies = []fakemodel.Reply{fakemodel.Use("task", h.Args{"prompt": errand, "description": "Errand"})}
	}
	r.p.Model.Script(when(w.tag, replies...)...)
	w.e = r.p.Editor(h.EditorConfig{Handle: w.listen})
	return w
}

func (w *worker) listen(mux *rpc.Mux) {
	w.witness.listen(mux)
	rpc.ThreadEntry.Handle(mux, func(p rpc.EntryParams) {
		if w.entry(p.Entry); w.i == 0 && w.left.Add(-1) == 0 {
			close(w.due)
		}
	})
	rpc.ApprovalRequested.Handle(mux, func(p rpc.ApprovalParams) {
		if w.approval(p.Approval); w.i == 0 {
			w.asked <- p.Approval
		}
	})
	rpc.TurnCompleted.Handle(mux, func(p rpc.CompletedParams) {
		w.turnEnd(p)
		w.ended <- p.TurnID
	})
}

// work stops at the first error, which is the kill's doing unless the server gave it.
func (w *worker) work() {
	if err := w.run(); slices.Contains([]rpc.ErrorCode{rpc.CodeInternal, rpc.CodeStorage, rpc.CodeCorrupt}, rpc.CodeOf(err)) {
		w.p.T.Error(err)
	}
}

func (w *worker) run() error {
	created, err := h.Try(w.e, rpc.ThreadCreate, rpc.ThreadCreateParams{Mode: []rpc.Mode{rpc.ModeAsk, rpc.ModeFull, rpc.ModeFull}[w.i]})
	if err != nil {
		return err
	}
	w.thread(created.Thread.ID)
	turn, err := w.start(w.e, created.Thread.ID, w.tag)
	for ended := rpc.TurnID(""); err == nil && ended != turn; {
		select {
		case a := <-w.asked:
			_, err = h.Try(w.e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: a.ID, Decision: rpc.Approve})
		case ended = <-w.ended:
		case <-w.e.Conn.Done():
			return nil
		case <-time.After(h.Timeout):
			return rpc.Errorf(rpc.CodeInternal, "the turn of %s does not end", w.tag)
		}
	}
	if err == nil && w.i == 2 {
		_, err = w.rewind(w.e, rpc.PlanParams{ThreadID: created.Thread.ID, TurnID: turn})
	}
	return err
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(data)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}

func anyProcessIn(dir string) bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return slices.ContainsFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return target == dir
	})
}
