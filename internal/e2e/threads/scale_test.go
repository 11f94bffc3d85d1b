package threads_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// seeded returns a project whose store fill has written straight into the journal.
func seeded(tb testing.TB, fill func(j *thread.Journal, create func() rpc.ThreadID) error) (*h.Project, *h.Editor) {
	tb.Helper()
	p := h.New(tb, h.Config{Settings: "auto_title = false"})
	e := p.Editor()
	inStore(p, func(db *kv.DB) {
		j := thread.Open(db, func(string, any) {})
		err := fill(j, func() rpc.ThreadID {
			s, err := j.Create(thread.Request{}, thread.State{Title: "seeded", TitleBy: thread.ByUser, Mode: rpc.ModeAsk, Model: "anthropic/scripted"})
			if err != nil {
				tb.Fatal(err)
			}
			return s.ID
		})
		if err != nil {
			tb.Fatal(err)
		}
	})
	return p, e.Restart()
}

func message(text string) thread.Input {
	return thread.Input{Record: thread.Record{Entry: rpc.Entry{Text: text, Source: rpc.SourceUser}}}
}

func addTurn(t *thread.Thread, prompt, answer string) error {
	return errors.Join(t.Start(message(prompt)), t.Say(rpc.KindAssistant, answer), t.End(rpc.StatusCompleted, nil, ""))
}

func addCompaction(t *thread.Thread, summary string) error {
	cut := &rpc.Compaction{Trigger: rpc.CompactAuto, FirstKept: t.LastSeq + 1}
	return t.Append(&thread.Record{Entry: rpc.Entry{Kind: rpc.KindCompaction, Text: summary, Compaction: cut}})
}

func peakMemory(t *testing.T, pid int) (megabytes int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	equal(t, "error", err, nil)
	kilobytes, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
	return kilobytes >> 10
}

func TestMemoryFollowsTheLiveContextNotTheJournal(t *testing.T) {
	t.Parallel()
	var id rpc.ThreadID
	answer := filler("old answer", 200_000) // 200 of these, and the sub-agents', make 240 MB.
	if h.Race() {
		answer = answer[:1000]
	}
	p, e := seeded(t, func(j *thread.Journal, create func() rpc.ThreadID) (err error) {
		id = create()
		for i := 0; i < 200 && err == nil; i++ {
			err = j.Update(id, func(t *thread.Thread) error {
				return errors.Join(
					addTurn(t.Spawn("left", false), "task", answer[:len(answer)/4]), addTurn(t.Spawn("right", false), "task", answer[:len(answer)/4]),
					addTurn(t, "old question", answer), addCompaction(t, fmt.Sprint("summary ", i)))
			})
		}
		return err
	})
	equal(t, "threads", len(h.Call(e, rpc.ThreadList, rpc.ThreadListParams{}).Threads), 1)
	equal(t, "sub-agents", len(h.Call(e, rpc.ThreadList, rpc.ThreadListParams{ParentID: id, Limit: 1000}).Threads), 400)
	for _, each := range []rpc.ThreadID{id, h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id}).Thread.ID} {
		e.Run(each, "new question", say("new answer"))
		h.Contains(t, p.LastRequest().Text(), "summary 199")
		h.Lacks(t, p.LastRequest().Text(), "old answer", "summary 198")
	}
	if runtime.GOOS == "linux" && !h.Race() {
		if peak := peakMemory(t, p.Owner()); peak > 120 {
			t.Errorf("the owner peaked at %d MB", peak)
		}
	}
}

// compare reports how much longer an operation takes on the large input than on the small, as medians of interleaved runs.
func compare(b *testing.B, name string, small, large func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		var times [2][]time.Duration
		for b.Loop() {
			for i, run := range []func(){small, large} {
				start := time.Now()
				run()
				times[i] = append(times[i], time.Since(start))
			}
		}
		median := func(i int) float64 {
			return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Microseconds())
		}
		b.ReportMetric(median(0), "small-µs")
		b.ReportMetric(median(1), "large-µs")
		b.ReportMetric(median(1)/median(0), "ratio")
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkHistory sets a thread of 100,000 entries against one of 100, with the same live context.
func BenchmarkHistory(b *testing.B) {
	type subject struct {
		p  *h.Project
		e  *h.Editor
		id rpc.ThreadID
	}
	build := func(entries int) (s subject) {
		s.p, s.e = seeded(b, func(j *thread.Journal, create func() rpc.ThreadID) (err error) {
			s.id = create()
			for n := 0; n < entries && err == nil; n += 100 {
				err = j.Update(s.id, func(t *thread.Thread) error {
					err := addCompaction(t, "summary")
					for i := range 33 {
						err = errors.Join(err, addTurn(t, fmt.Sprint("question ", n+i), filler("answer", 120)))
					}
					return err
				})
			}
			return err
		})
		s.p.Model.SkipChecks()
		return s
	}
	small, large := build(100), build(100_000)
	both := func(name string, run func(*subject)) {
		compare(b, name, func() { run(&small) }, func() { run(&large) })
	}
	read := func(s *subject) { h.Call(s.e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: s.id, Limit: 100}) }
	both("open", read)
	both("fork", func(s *subject) { h.Call(s.e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: s.id}) })
	both("restart and open", func(s *subject) { s.p.Stop(); s.e = s.e.Restart(); read(s) })
	both("append a turn", func(s *subject) { s.e.Run(s.id, "more", say("ok")) })
}

// BenchmarkList sets the first page of 10,000 threads against that of 100.
func BenchmarkList(b *testing.B) {
	list := func(threads int) func() {
		_, e := seeded(b, func(_ *thread.Journal, create func() rpc.ThreadID) error {
			for range threads {
				create()
			}
			return nil
		})
		return func() { h.Call(e, rpc.ThreadList, rpc.ThreadListParams{}) }
	}
	compare(b, "first page", list(100), list(10_000))
}
