package checkpoint

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	// auditDelay lets the steps of one reply share an audit.
	auditDelay = 20 * time.Millisecond
	// busyDelay holds while a command runs, whose half-done work is not worth logging unless it takes long.
	busyDelay = 250 * time.Millisecond
)

// sweeps keeps the watcher from changing an answer.
//
// Two kinds of write cause no event in a watched folder: one through a hard link
// elsewhere, and one through a mapping that stays open. Only a sweep finds them.
// So the watcher is trusted between the steps of one turn, and no further:
//
//   - A turn starts a sweep, and its first command waits for that.
//   - A command that ends on the watcher's word is unswept. An audit follows, which
//     is a sweep that gives way to the turn's next step.
//   - Whoever reads the log, or runs a command for another turn, first sweeps if a
//     command is unswept.
//   - A sweep blames what had no event on whoever ran at the file's change time.
//
// These sweeps run while the model replies, which as a rule takes longer.
type sweeps struct {
	wanted  atomic.Uint64                      // A command waits for a sweep that began after this position.
	callOff atomic.Pointer[context.CancelFunc] // Stops the audit that is due or running.

	// Log.mu guards these.
	last    position  // When the last sweep began.
	relied  bool      // A capture since then has trusted the watcher.
	unswept []*window // Their intents stay in the store, so a restart knows of them too.
}

// Refresh starts the first capture, or the sweep of a new turn. It never waits.
func (l *Log) Refresh() {
	at := l.clock.next()
	l.sweeps.wanted.Store(uint64(at))
	l.sweeps.replaceAudit(nil)
	go func() { l.logError(l.sweepIf(l.life, func(s *sweeps) bool { return s.last < at })) }()
}

// catchUp brings the index up to date, whatever the watcher says.
func (l *Log) catchUp(ctx context.Context) error {
	return l.exclusively(ctx, func() error { return l.capture(ctx, bySweep) })
}

// Audit returns once the log holds every change of the commands that have ended.
func (l *Log) Audit(ctx context.Context) error { return l.sweepIf(ctx, anyUnswept) }

func anyUnswept(s *sweeps) bool { return len(s.unswept) > 0 }

// sweepIf waits for nothing unless a sweep is due, and then one that is under way may do.
func (l *Log) sweepIf(ctx context.Context, due func(*sweeps) bool) error {
	if !l.sweepDue(due) {
		return nil
	}
	return l.exclusively(ctx, func() error {
		if !l.sweepDue(due) {
			return nil
		}
		return l.capture(ctx, bySweep)
	})
}

func (l *Log) sweepDue(due func(*sweeps) bool) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return due(&l.sweeps)
}

// methodBefore says how to capture before a turn's command.
func (l *Log) methodBefore(turn rpc.TurnID) method {
	return method(l.sweepDue(func(s *sweeps) bool {
		return uint64(s.last) < s.wanted.Load() || slices.ContainsFunc(s.unswept, func(w *window) bool { return w.author.Turn != turn })
	}))
}

// promptly is exclusively for a turn's step, which an audit must not hold up.
func (l *Log) promptly(ctx context.Context, f func() error) error {
	l.sweeps.replaceAudit(nil)
	defer l.auditSoon()
	return l.exclusively(ctx, f)
}

func (l *Log) auditSoon() {
	if !l.sweepDue(anyUnswept) {
		return
	}
	delay := auditDelay
	if l.anyWindow((*window).attended) {
		delay = busyDelay
	}
	ctx, cancel := context.WithCancel(l.life)
	l.sweeps.replaceAudit(&cancel)
	go func() {
		defer cancel()
		select {
		case <-time.After(delay):
			if err := l.Audit(ctx); ctx.Err() == nil {
				l.logError(err)
			}
		case <-ctx.Done():
		}
	}()
}

func (s *sweeps) replaceAudit(next *context.CancelFunc) {
	if callOff := s.callOff.Swap(next); callOff != nil {
		(*callOff)()
	}
}

// blameFor returns ambient, unless the finding is a write that the watcher missed.
func (t *tx) blameFor(f finding, heard bool, ambient *blame) *blame {
	at := positionAt(time.Unix(0, f.stat.ctime))
	// Closing a mapping is heard, whenever it was written. File times say nothing once the clock has been set back.
	late := at+position(tick.Microseconds()) < t.settled && t.settled <= positionAt(time.Now())
	// An unchanged stat with other content is a write that came between the stat and the read.
	if !t.sweeps.relied || heard && !late || f.stat.inode != f.was.inode || f.stat == f.was {
		return ambient
	}
	within := func(lag time.Duration) []*window {
		return slices.DeleteFunc(slices.Concat(t.sweeps.unswept, t.windows), func(w *window) bool {
			return at+position(lag.Microseconds()) < w.from || w.To != 0 && at > w.To
		})
	}
	running := within(0)
	if len(running) == 0 {
		running = within(tick)
	}
	who := t.blame(running)
	if len(running) == 0 {
		return who
	}
	who.Since = max(at, running[0].from) // A checkpoint or a fork may have come in between.
	// File times lag, so only its event tells a write just after a command from one of the command's.
	if !t.watching.sound && running[0].To != 0 && at+position(tick.Microseconds()) > running[0].To {
		who.Doubt = cmp.Or(who.Doubt, "it changed just as a command ended")
	}
	return who
}

// swept records a sweep that began at a position.
func (t *tx) swept(began position) {
	for _, w := range t.sweeps.unswept {
		t.b.Delete(w.from.under(intentKeys))
	}
	t.sweeps.last, t.sweeps.relied, t.sweeps.unswept = began, false, nil
}
