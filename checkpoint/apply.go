package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// rewind is the stored record of a plan that was applied.
type rewind struct {
	Pending Pending        `json:"pending"`
	Files   []rpc.PlanFile `json:"files"`
	Steps   []step         `json:"steps,omitzero"` // Until it has finished.
}

func rewindID(planID string) string { return "rewind_" + strings.TrimPrefix(planID, "plan_") }

func (l *Log) findRewind(id string) (r rewind, err error) {
	if err = l.db.GetJSON(rewindKeys.Str(id), &r); errors.Is(err, kv.ErrNotFound) {
		err = rpc.Errorf(rpc.CodeCheckpointNotFound, "there is no rewind %.80q; list the rewinds", id)
	}
	return r, err
}

// Rewound describes a rewind that was applied.
func (l *Log) Rewound(rewindID string) (Pending, error) {
	r, err := l.findRewind(rewindID)
	return r.Pending, err
}

// Apply carries out a plan. Once every file is known to be as previewed and is
// saved, it calls intend with the paths that will change. intend is to commit,
// synced, a batch that fill has written to. From then on the rewind finishes, if
// need be after a crash. A repeat returns the first result.
func (l *Log) Apply(ctx context.Context, ed *workspace.Editor, params rpc.ApplyParams, intend func(paths []string, fill func(*kv.Batch)) error) (rpc.ApplyResult, error) {
	l.applying.Lock()
	defer l.applying.Unlock()
	id := rewindID(params.PlanID)
	if r, err := l.findRewind(id); rpc.CodeOf(err) != rpc.CodeCheckpointNotFound {
		return rpc.ApplyResult{RewindID: id, Files: r.Files}, err
	}
	p, err := l.plans.find(params.PlanID)
	if err != nil {
		return rpc.ApplyResult{}, err
	}
	r, err := l.rewindOf(p, params.Force)
	if err != nil {
		return rpc.ApplyResult{}, err
	}
	lock, err := l.lock(ctx, r.paths(func(step) bool { return true }))
	if err != nil {
		return rpc.ApplyResult{}, err
	}
	defer lock.release()
	bulk := l.db.NewBulk()
	defer bulk.Close()
	if err := l.secure(ctx, l.view(ctx, ed), p, r.Steps, bulk, lock); err != nil {
		return rpc.ApplyResult{}, err
	}
	at := l.clock.next()
	err = intend(r.paths(func(s step) bool { return !onlyFolders(s.From, s.To) }), func(b *kv.Batch) {
		b.SetJSON(at.under(intentKeys), intent{Rewind: id})
		b.SetJSON(rewindKeys.Str(id), r)
	})
	if err != nil {
		return rpc.ApplyResult{}, err
	}
	failpoint.Hit("checkpoint.rewindIntended")
	defer l.plans.remove(p)
	err = l.finish(context.WithoutCancel(ctx), ed, at, id, &r)
	return rpc.ApplyResult{RewindID: id, Files: r.Files}, err
}

func (r *rewind) paths(want func(step) bool) (paths []string) {
	for _, s := range r.Steps {
		if want(s) {
			paths = append(paths, string(s.Path))
		}
	}
	return paths
}

// rewindOf picks a plan's steps, and adds the folders that they need.
func (l *Log) rewindOf(p *plan, force []string) (rewind, error) {
	r := rewind{Pending: p.Pending, Files: p.files()}
	r.Pending.Applied = true
	forced, listed := map[string]bool{}, map[string]bool{}
	for _, f := range r.Files {
		listed[f.Path] = true
	}
	for _, given := range force {
		path := l.ws.At(given).Rel
		if forced[path] = true; !listed[path] {
			return r, rpc.Errorf(rpc.CodeInvalidParams, "%.200q is not in the plan; force only paths that it lists", given)
		}
	}
	taken := map[string]bool{}
	for _, s := range p.chosen(forced) {
		if s.To.Kind != absent && s.From.Kind == absent && !taken[parentOf(s.path())] {
			for _, dir := range l.missingFolders(s.path()) {
				if !taken[dir] {
					taken[dir], r.Steps = true, append(r.Steps, step{Path: name(dir), To: state{Kind: folder, Mode: 0o755}, Extra: true})
				}
			}
		}
		taken[s.path()], r.Steps = true, append(r.Steps, s.step)
	}
	return r, l.load()
}

// secure refuses a plan whose files have changed, and stores all content that its
// steps overwrite or write.
func (l *Log) secure(ctx context.Context, v view, p *plan, steps []step, bulk *kv.Bulk, lock *lock) error {
	taken := map[name]bool{}
	for _, s := range steps {
		taken[s.Path] = true
	}
	unsaved, err := eachOf(ctx, p.steps, func(s *planned) (*claimed, error) {
		seen := v.read(ctx, s.path())
		now := seen
		if seen.unsaved && !s.InBuffer {
			now = l.look(s.path())
		}
		if seen.state != s.seen || now.state != s.From && taken[s.Path] {
			return nil, rpc.Errorf(rpc.CodeStalePlan, "%s has changed since the preview; preview the rewind again", wire(s.path()))
		} else if !taken[s.Path] {
			return nil, nil
		}
		if now.unsaved {
			return &claimed{s.Path, now}, store(bulk, now.data, s.data)
		}
		return nil, store(bulk, now.data, s.data)
	})
	if err = errors.Join(err, bulk.Flush()); err != nil {
		return err
	}
	return l.update(func(t *tx) {
		ambient := t.ambient()
		for _, s := range steps {
			if !s.InBuffer {
				t.sight(ambient, string(s.Path), s.From)
			}
		}
		for _, c := range unsaved {
			t.claim(string(c.path), c.now)
		}
		lock.armed = true
	})
}

type claimed struct {
	path name
	now  version
}

func store(bulk *kv.Bulk, contents ...[]byte) error {
	for _, data := range contents {
		if data == nil {
			continue
		}
		if _, err := bulk.Put(bytes.NewReader(data)); err != nil {
			return err
		}
	}
	return nil
}

// finish takes a rewind's steps and records what came of each.
func (l *Log) finish(ctx context.Context, ed *workspace.Editor, at position, id string, r *rewind) error {
	results := l.restore(ctx, ed, r.Steps)
	failpoint.Hit("checkpoint.rewindRestored")
	summary := rpc.Rewind{ID: id, ThreadID: r.Pending.Thread, Time: at.millis(), Conversation: r.Pending.Move != nil, Undoes: r.Pending.Undoes}
	summary.Files = r.report(results)
	who := &blame{change: change{By: rpc.AuthorRewind, Author: Author{Thread: r.Pending.Thread}}, groups: []string{id}}
	var changes []change
	err := l.update(func(t *tx) {
		for _, res := range results {
			if c, changed := res.change(); changed {
				if res.saved != nil {
					t.b.PutBlob(res.saved)
				}
				changes = append(changes, c)
				t.log(who, c)
			}
		}
		for _, c := range changes {
			if !c.InBuffer {
				t.sight(nil, c.path, c.After)
			}
		}
		r.Steps = nil
		t.b.SetJSON(rewindKeys.Str(id), r)
		t.b.SetJSON(at.under(summaryKeys), summary)
		t.b.Delete(at.under(intentKeys))
	})
	if err == nil {
		err = l.db.Sync()
	}
	l.notify(who.Author, l.fileEvents(changes))
	return err
}

// report puts the results in r.Files, and returns how many were applied.
func (r *rewind) report(results []*result) (applied int) {
	byPath := map[string]*result{}
	for _, res := range results {
		byPath[wire(string(res.Path))] = res
	}
	for i := range r.Files {
		f := &r.Files[i]
		switch res := byPath[f.Path]; {
		case res == nil || res.Extra:
		case res.err == nil:
			f.Applied = true
			applied++
		case errors.Is(res.err, workspace.ErrChanged):
			f.Status, f.Reason = rpc.FileConflict, "it changed during the rewind, and was left alone"
		default:
			f.Status, f.Reason = rpc.FileUnrestorable, wire(res.err.Error())
		}
	}
	return applied
}
