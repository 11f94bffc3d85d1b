package agent

import (
	"strings"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	// A delta after a pause is sent at once. Those that follow it go out together, once per interval.
	wordInterval   = 8 * time.Millisecond
	outputInterval = 30 * time.Millisecond
	// maxOutputDelta bounds what a flooding command sends per interval. Its result has the rest.
	maxOutputDelta = 16 << 10
)

// stream batches and numbers a turn's deltas. It is safe for concurrent use.
type stream struct {
	notify rpc.Sink

	mu              sync.Mutex
	next            rpc.Delta // All but the text of the pending delta.
	pending         []byte
	skipped         bool
	sentAt          time.Time
	timer           *time.Timer
	text, reasoning strings.Builder // Sent since the last entry.
}

func newStream(notify rpc.Sink, id rpc.ThreadID, turn rpc.TurnID) *stream {
	return &stream{notify: notify, next: rpc.Delta{ThreadID: id, TurnID: turn}}
}

func (s *stream) say(kind rpc.DeltaKind, text string) { s.add(kind, "", text, wordInterval) }

func (s *stream) output(call rpc.CallID) func(string) {
	return func(text string) { s.add(rpc.DeltaToolOutput, call, text, outputInterval) }
}

func (s *stream) add(kind rpc.DeltaKind, call rpc.CallID, text string, interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kind != s.next.Kind || call != s.next.CallID {
		s.send()
		s.next.Kind, s.next.CallID = kind, call
	}
	s.pending = append(s.pending, text...)
	if extra := len(s.pending) - maxOutputDelta; kind == rpc.DeltaToolOutput && extra > 0 {
		s.pending, s.skipped = append(s.pending[:0], s.pending[extra:]...), true
	}
	if s.timer != nil {
		return
	}
	if wait := interval - time.Since(s.sentAt); wait > 0 {
		s.timer = time.AfterFunc(wait, s.flush)
	} else {
		s.send()
	}
}

func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send()
}

func (s *stream) send() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	if len(s.pending) == 0 {
		return
	}
	s.next.Seq++
	delta := s.next
	delta.Text = string(s.pending)
	if s.skipped {
		delta.Text = "\n[…]\n" + strings.ToValidUTF8(delta.Text, "")
	}
	switch delta.Kind {
	case rpc.DeltaText:
		s.text.WriteString(delta.Text)
	case rpc.DeltaReasoning:
		s.reasoning.WriteString(delta.Text)
	}
	s.pending, s.skipped, s.sentAt = s.pending[:0], false, time.Now()
	rpc.TurnDelta.Send(s.notify, delta)
}

// clear forgets what was streamed, once an entry or a retry has replaced it.
func (s *stream) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text.Reset()
	s.reasoning.Reset()
	s.sentAt = time.Time{}
}

func (s *stream) retry(attempt int, wait time.Duration, reason string) {
	s.flush()
	s.clear()
	rpc.TurnRetrying.Send(s.notify, rpc.RetryingParams{
		ThreadID: s.next.ThreadID, TurnID: s.next.TurnID, Attempt: attempt, WaitMs: wait.Milliseconds(), Reason: reason,
	})
}

func (s *stream) partial() *rpc.Partial {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &rpc.Partial{Text: s.text.String(), Reasoning: s.reasoning.String(), Seq: s.next.Seq}
}
