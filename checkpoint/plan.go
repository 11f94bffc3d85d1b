package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	openPlans = 32
	openSteps = 50_000 // Fewer plans stay open when they are large.
	maxNotes  = 100
)

// Pending is what the agent needs to know of a plan or a rewind.
type Pending struct {
	Thread  rpc.ThreadID `json:"thread,omitzero"`
	Move    []byte       `json:"move,omitzero"` // The conversation's part, as it was given to Plan.
	Applied bool         `json:"applied,omitzero"`
	Undoes  string       `json:"undoes,omitzero"`
}

// step is what a rewind does to one path.
type step struct {
	Path     name       `json:"path"`
	From     state      `json:"from,omitzero"`
	To       state      `json:"to,omitzero"`
	InBuffer bool       `json:"inBuffer,omitzero"`
	InPlace  bool       `json:"inPlace,omitzero"`
	Reverts  []position `json:"reverts,omitzero"`
	Amends   []position `json:"amends,omitzero"`
	Extra    bool       `json:"extra,omitzero"` // A missing folder that another step needs.
}

// planned is a step with its preview.
type planned struct {
	step
	status rpc.FileStatus
	reason string
	diff   string
	hunks  []string // Those that were asked for.
	seen   state    // What the user saw: From, or unsaved text over it.
	data   []byte   // To's content, if the store does not have it.
	// A folder that comes or goes with what it holds, and is not shown.
	implied bool
	// What stands where one of its folders is to be, and goes only if forced.
	blocker *planned
	// The database that it belongs to. Forcing one of its files forces all.
	unit string
}

func (p *planned) path() string { return string(p.Path) }

func (p *planned) possible() bool {
	return p.status != rpc.FileNoop && p.status != rpc.FileUnrestorable
}

func (p *planned) automatic() bool { return p.status == rpc.FileOK || p.status == rpc.FileMerged }

type plan struct {
	Pending
	id    string
	steps []*planned // By path.
}

// plans holds the latest previews. They end with the process.
type plans struct {
	mu   sync.Mutex
	open []*plan
}

func (ps *plans) add(p *plan) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	first, steps := len(ps.open), len(p.steps)
	for ; first > 0 && len(ps.open)-first < openPlans-1 && steps < openSteps; first-- {
		steps += len(ps.open[first-1].steps)
	}
	ps.open = append(slices.Delete(ps.open, 0, first), p)
}

func (ps *plans) all() []*plan {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.Clone(ps.open)
}

func (ps *plans) remove(p *plan) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.open = slices.DeleteFunc(ps.open, func(open *plan) bool { return open == p })
}

func (ps *plans) find(id string) (*plan, error) {
	for _, p := range ps.all() {
		if p.id == id {
			return p, nil
		}
	}
	return nil, rpc.Errorf(rpc.CodeStalePlan, "plan %.80q is unknown or too old; preview the rewind again", id)
}

// planner holds what planning reads besides the log.
type planner struct {
	*Log
	*selected
	files  view
	head   head
	rules  func() *workspace.Ignore
	budget diffBudget
}

// Plan previews the reverting of a selection. It changes no file. move is the
// conversation's part, which is kept with the plan and the rewind.
func (l *Log) Plan(ctx context.Context, ed *workspace.Editor, sel Selection, move []byte) (rpc.Plan, error) {
	s, err := l.choose(ctx, sel, query{})
	if err != nil {
		return rpc.Plan{}, err
	}
	pl := &planner{Log: l, selected: s, files: l.view(ctx, ed), head: findRepo(l.ws.Root()).head(), rules: sync.OnceValue(l.ws.Ignore)}
	steps, err := pl.steps(ctx)
	if err != nil {
		return rpc.Plan{}, err
	}
	l.holdDatabases(steps)
	l.fit(steps)
	if holdMoves(s.trails, steps) {
		l.fit(steps)
	}
	p := &plan{Pending{Thread: sel.Thread, Move: move, Undoes: sel.Rewind}, fmt.Sprintf("plan_%x", l.clock.next()), steps}
	preview := rpc.Plan{PlanID: p.id, Files: p.files(), Untracked: pl.untracked(), Conversation: move != nil}
	for _, s := range steps {
		s.diff = ""
	}
	l.plans.add(p)
	return preview, nil
}

func (pl *planner) steps(ctx context.Context) ([]*planned, error) {
	if len(pl.Hunks) == 0 {
		return eachOf(ctx, pl.trails, func(t trail) (*planned, error) { return pl.whole(ctx, t) })
	}
	wanted := setOf(pl.Hunks)
	steps, err := eachOf(ctx, pl.trails, func(t trail) (*planned, error) { return pl.part(ctx, t, wanted) })
	for _, s := range steps {
		for _, id := range s.hunks {
			delete(wanted, id)
		}
	}
	return steps, cmp.Or(err, unknownHunk(rpc.CodeStalePlan, wanted))
}

func (pl *planner) whole(ctx context.Context, t trail) (*planned, error) {
	seen := pl.files.read(ctx, t.path)
	if t.pruned {
		return pl.preview(t, seen, seen, unrestorable(seen, prunedReason)), nil
	}
	r, spans, now := reverter{load: pl.db.Blob}, pl.spans(t), seen
	out, err := r.revert(now, spans)
	// A command changes the disk under an unsaved buffer, which may never have shown that.
	if last := t.changes[len(t.changes)-1]; err == nil && seen.unsaved && last.By == rpc.AuthorCommand &&
		(out.status == rpc.FileNoop || last.After.Kind == absent) {
		now = pl.look(t.path)
		out, err = r.revert(now, spans)
	}
	if err != nil || out.status == rpc.FileNoop && !slices.ContainsFunc(spans, func(s span) bool { return s.before != s.after }) {
		return nil, err
	}
	p := pl.preview(t, seen, now, out)
	p.Reverts = t.positions()
	return p, nil
}

// part plans the reverting of some hunks of a review.
func (pl *planner) part(ctx context.Context, t trail, wanted map[string]bool) (*planned, error) {
	r, err := pl.review(ctx, pl.files, pl.selected, t)
	if r == nil {
		return nil, err
	}
	chosen := r.hunks.only(func(id string) bool { return wanted[id] })
	// A file that has no hunks to choose from, such as a binary one, is chosen by its path.
	if len(chosen.ids) == 0 && (len(r.hunks.ids) > 0 || !slices.Contains(pl.Paths, wire(t.path))) {
		return nil, nil
	}
	out, all := r.outcome, len(chosen.ids) == len(r.hunks.ids)
	if !all {
		out.target, out.computed = chosen.reverted(r.now), true
	}
	if !all && out.status == rpc.FileConflict {
		safe, err := reverter{load: pl.db.Blob, cautious: true}.revert(r.now, pl.spans(r.trail))
		if err != nil {
			return nil, err
		}
		harmless := setOf(hunksOf(t.path, safe.target, r.now).ids)
		if !slices.ContainsFunc(chosen.ids, func(id string) bool { return !harmless[id] }) {
			out.status, out.reason = rpc.FileMerged, mergedReason
		}
	}
	p := pl.preview(r.trail, r.now, r.now, out)
	if p.hunks, p.Amends = chosen.ids, r.positions(); all {
		p.Reverts, p.Amends = p.Amends, nil
	}
	return p, nil
}

// preview completes a step from now to an outcome. seen differs from now when
// the step goes under an unsaved buffer.
func (pl *planner) preview(t trail, seen, now version, out outcome) *planned {
	p := &planned{status: out.status, reason: out.reason, seen: seen.state, unit: databaseOf(t.path, now, out.target)}
	if pl.offer(t, now); out.computed {
		pl.texts.add(out.target)
		p.data = append([]byte{}, out.target.data...)
	}
	p.diff, _ = pl.budget.diff(t.path, now, out.target)
	if now.unsaved && out.target.Kind != file {
		now = pl.look(t.path) // The file goes, and the editor keeps its buffer.
	}
	p.step = step{Path: name(t.path), From: now.state, To: out.target.state, InBuffer: now.unsaved}
	p.InPlace = !slices.ContainsFunc(t.changes, func(c change) bool { return !c.InPlace })
	if why := pl.harm(t, now, out.target); why != "" && p.automatic() {
		p.status, p.reason = rpc.FileHeld, why
	}
	return p
}

// files lists the steps that are shown, deletions first.
func (p *plan) files() []rpc.PlanFile {
	var deletions, others []rpc.PlanFile
	for _, s := range p.steps {
		f := rpc.PlanFile{
			Path: wire(s.path()), Action: rpc.ActionRestore, Status: s.status, Reason: s.reason,
			Diff: s.diff, Current: s.From.hex(), Target: s.To.hex(),
		}
		if s.seen.hasContent() && s.To.Kind != file {
			f.Current = s.seen.hex()
		}
		switch {
		case s.implied:
		case s.To.Kind == absent && s.status != rpc.FileUnrestorable:
			f.Action = rpc.ActionDelete
			deletions = append(deletions, f)
		default:
			others = append(others, f)
		}
	}
	return append(deletions, others...)
}

func (pl *planner) untracked() []string {
	notes := pl.notes
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes], fmt.Sprintf("There are %d more like these.", more))
	}
	if was := pl.start.Head; was.Commit != "" && was != pl.head {
		notes = append(notes, fmt.Sprintf("Git's HEAD has moved from %s to %s. A rewind leaves commits, branches and the index as they are.", was, pl.head))
	}
	return notes
}

// Planned describes a plan, whether or not it has been applied.
func (l *Log) Planned(planID string) (Pending, error) {
	p, err := l.plans.find(planID)
	if r, errRewind := l.findRewind(rewindID(planID)); rpc.CodeOf(errRewind) != rpc.CodeCheckpointNotFound {
		return r.Pending, errRewind
	} else if err != nil {
		return Pending{}, err
	}
	return p.Pending, nil
}

// keepPlanned is the open plans' part of a collection's roots.
func (l *Log) keepPlanned(keep func(kv.Hash)) {
	for _, p := range l.plans.all() {
		for _, s := range p.steps {
			keep(s.To.Hash)
		}
	}
}
