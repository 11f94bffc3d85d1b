package checkpoint

import (
	"context"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Reach says how far a command's effects can go.
type Reach int

// The reaches.
const (
	Confined   Reach = iota // In the sandbox.
	Unconfined              // Anywhere that the user can.
	MCP                     // A call to an MCP server.
)

// window is a time in which changes may be a command's. Log.mu guards it.
type window struct {
	course
	author  Author
	from    position // It also names the intent.
	git     gitState // As of from.
	ending  bool     // The next capture is its last.
	changes []change
}

// course is how a command went, which outlasts a restart if the command is unswept.
type course struct {
	To    position `json:"to"`             // Zero while it runs.
	Job   bool     `json:"job,omitzero"`   // It runs in the background.
	Lost  bool     `json:"lost,omitzero"`  // Its end was not seen.
	Moved bool     `json:"moved,omitzero"` // It has ended, and moved HEAD or the stash.
}

// attended reports whether an Op waits for its end.
func (w *window) attended() bool { return !w.Job && !w.Lost }

func (w *window) saw(c change) {
	if c.path != "" {
		w.changes = append(w.changes, change{path: c.path, Before: c.Before, After: c.After})
	}
}

// ambient says whose the changes are that nobody has claimed.
func (t *tx) ambient() *blame { return t.blame(t.windows) }

// blame names the commands among windows, else the jobs, else the user.
func (t *tx) blame(windows []*window) *blame {
	if len(windows) == 0 {
		return &blame{change: change{By: rpc.AuthorUser, Since: t.settled}}
	}
	who := &blame{tell: slices.DeleteFunc(slices.Clone(windows), func(w *window) bool { return w.Job })}
	if len(who.tell) == 0 {
		who.tell, who.Doubt = slices.Clone(windows), "it changed between steps while a background job was running"
	}
	who.By, who.Author = rpc.AuthorCommand, who.tell[0].author
	for _, w := range who.tell {
		if turn := string(w.author.Turn); !slices.Contains(who.groups, turn) {
			who.groups = append(who.groups, turn)
		}
		who.Moved = who.Moved || w.Moved || w.To == 0 && t.gitNow().movedSince(w.git)
		if w.Lost {
			who.Doubt = "it changed during or after a command whose end was not seen"
		}
	}
	if len(who.groups) > 1 && who.Doubt == "" {
		who.Doubt = "it changed while commands of different turns were running"
	}
	return who
}

func (t *tx) closeWindows(ending []*window) {
	for _, w := range ending {
		w.To, w.Moved = t.clock.next(), t.gitNow().movedSince(w.git)
		t.windows = slices.DeleteFunc(t.windows, func(open *window) bool { return open == w })
		if t.sweeps.relied {
			t.b.SetJSON(w.from.under(intentKeys), intent{Author: w.author, Ended: w.course})
			t.sweeps.unswept = append(t.sweeps.unswept, &window{course: w.course, author: w.author, from: w.from})
		} else {
			t.b.Delete(w.from.under(intentKeys))
		}
	}
}

// tellEditors reports a capture's changes that no Op will: those of jobs, of
// commands whose end was not seen, and of commands that were unswept.
func (l *Log) tellEditors(ended, unswept []*window) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unattended := slices.DeleteFunc(slices.Concat(l.windows, ended), (*window).attended)
	for _, w := range append(unattended, unswept...) {
		l.notify(w.author, l.fileEvents(w.changes))
		w.changes = nil
	}
}

// Command begins a command or an MCP call that may change files. It first brings
// the index up to date, so that what differs at End is the command's.
func (l *Log) Command(ctx context.Context, a Author, reach Reach) (*Op, error) {
	o := &Op{l: l, reach: reach, intent: intent{Author: a.brief()}}
	err := l.promptly(ctx, func() error {
		if err := l.capture(ctx, l.methodBefore(a.Turn)); err != nil {
			return err
		}
		o.at = l.clock.next()
		o.window = &window{author: o.intent.Author, from: o.at, git: readGit(l.ws.Root())}
		return l.update(func(t *tx) {
			t.windows = append(t.windows, o.window)
			t.noteReach(t.blame([]*window{o.window}), reach)
		})
	})
	if err != nil {
		o.Release()
		return nil, err
	}
	return o, nil
}

func (t *tx) noteReach(who *blame, reach Reach) {
	switch {
	case t.index.root.skipped():
		t.note(who, "What %s changed is not captured, since the workspace is left out: %s.", who.what(), t.index.root.Why)
	case reach == Unconfined:
		t.note(who, "%s ran outside the sandbox: what it did beyond the captured files stays.", who.what())
	case reach == MCP:
		t.note(who, "%s was an MCP call: what it did beyond the captured files stays.", who.what())
	}
}

// End captures what a command changed. A cancelled ctx does not stop it.
func (o *Op) End(ctx context.Context) error {
	failpoint.Hit("checkpoint.commandRan")
	l, ctx := o.l, context.WithoutCancel(ctx)
	return l.promptly(ctx, func() error {
		l.mu.Lock()
		o.window.ending = true
		l.mu.Unlock()
		how := byEvents
		if o.reach == MCP {
			how = bySweep // A server lives on, and may keep files mapped.
		}
		if err := l.capture(ctx, how); err != nil {
			return err
		}
		o.done, o.changes = true, o.window.changes
		return nil
	})
}

// Background marks the start of a background job. Until ended returns, changes
// between steps are uncertain, and count as a's. ended waits for a capture.
func (l *Log) Background(a Author) (ended func()) {
	w := &window{author: a.brief(), from: l.clock.next(), git: readGit(l.ws.Root()), course: course{Job: true}}
	l.logError(l.update(func(t *tx) {
		t.windows = append(t.windows, w)
		t.b.SetJSON(w.from.under(intentKeys), intent{Author: w.author})
	}))
	return func() {
		l.mu.Lock()
		w.ending = true
		l.mu.Unlock()
		if l.life.Err() == nil {
			l.logError(l.catchUp(l.life))
		}
	}
}

// saved takes a save that an editor reports while a command runs for the user's.
func (l *Log) saved(p workspace.Path) {
	if !p.Inside || !l.anyWindow(func(*window) bool { return true }) || l.load() != nil {
		return
	}
	l.logError(l.update(func(t *tx) {
		if t.locks[p.Rel].writing() {
			return
		}
		now := l.look(p.Rel)
		if now.hasContent() {
			t.b.PutBlob(now.data)
		}
		t.sight(&blame{change: change{By: rpc.AuthorUser}}, p.Rel, now.state)
	}))
}

func (l *Log) anyWindow(is func(*window) bool) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.ContainsFunc(l.windows, is)
}

// brief shortens the title, which every change of a call repeats.
func (a Author) brief() Author {
	if title := []rune(a.Title); len(title) > 120 {
		a.Title = string(title[:119]) + "…"
	}
	return a
}
