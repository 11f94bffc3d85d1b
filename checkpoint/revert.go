package checkpoint

import (
	"errors"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// span is a run of changes to one path with nobody else's in between.
type span struct{ before, after state }

// spansOf joins changes, oldest first, where one starts from the last one's result.
func spansOf(changes []change) (spans []span) {
	for _, c := range changes {
		if n := len(spans) - 1; n >= 0 && spans[n].after == c.Before {
			spans[n].after = c.After
		} else {
			spans = append(spans, span{c.Before, c.After})
		}
	}
	return spans
}

// outcome is what reverting would make of a path.
type outcome struct {
	target   version
	computed bool // The target's content is not in the store.
	status   rpc.FileStatus
	reason   string
}

// reverter takes spans out of a path's present version. It is pure: content
// comes from load.
type reverter struct {
	load func(kv.Hash) ([]byte, error)
	// Where others' edits overlap, leave them. By default the target is what force would write.
	cautious bool

	outcome
	loaded bool // target.data is set.
}

// revert inverts spans one by one, newest first. Only a store that cannot be
// read is an error: content that is gone or damaged makes the path unrestorable.
func (r reverter) revert(now version, spans []span) (outcome, error) {
	if now.skipped() {
		return unrestorable(now, "today's file cannot be saved first: "+now.Why.String()), nil
	}
	r.outcome, r.loaded = outcome{target: now, status: rpc.FileOK}, true
	var err error
	for _, s := range slices.Backward(spans) {
		if s.before.skipped() {
			return unrestorable(now, "the old content was not captured: "+s.before.Why.String()), nil
		}
		if err = r.invert(s); err != nil {
			break
		}
	}
	if err == nil && r.target.state == now.state && r.status == rpc.FileConflict && !r.cautious {
		// Only dropping others' lines leads back to today's version. A later change destroyed them, so bring them back.
		out, err := reverter{load: r.load, cautious: true}.revert(now, spans)
		if out.status == rpc.FileConflict {
			out.status, out.reason = rpc.FileMerged, mergedReason
		}
		return out, err
	} else if err == nil && r.target.state == now.state {
		return outcome{target: now, status: rpc.FileNoop, reason: "it is already as it was"}, nil
	} else if err == nil {
		err = r.fill()
	}
	if why := lossReason(err); why != "" {
		return unrestorable(now, why), nil
	}
	return r.outcome, err
}

// lossReason explains an error that means content is lost, and is "" for any other.
func lossReason(err error) string {
	if errors.Is(err, kv.ErrNotFound) {
		return prunedReason
	} else if rpc.CodeOf(err) == rpc.CodeCorrupt {
		return "the stored copy of the old content is damaged"
	}
	return ""
}

const (
	mergedReason = "others' edits are kept"
	prunedReason = "the old content was dropped, being past the age limit or the quota"
)

func unrestorable(now version, why string) outcome {
	return outcome{target: now, status: rpc.FileUnrestorable, reason: why}
}

func (r *reverter) invert(s span) error {
	now := r.target.state
	switch {
	case s.before == s.after || now == s.before:
	case now == s.after:
		r.become(s.before)
	case s.before.Kind == s.after.Kind && now.Kind == s.after.Kind && now.Kind != link:
		return r.mergeInto(s)
	case now.sameContent(s.before):
	case now.sameContent(s.after):
		r.become(s.before)
	default:
		r.conflict(overlap(now, s))
		if !r.cautious {
			r.become(s.before)
		}
	}
	return nil
}

func overlap(now state, s span) string {
	switch {
	case now.Kind == absent:
		return "it has been deleted since"
	case s.before.Kind == absent:
		return "it has been changed since it was created"
	case s.after.Kind == absent:
		return "it has been created again since it was deleted"
	default:
		return "it has been replaced since"
	}
}

// mergeInto merges mode and content apart. A mode that others chose stays.
func (r *reverter) mergeInto(s span) error {
	if r.status == rpc.FileOK {
		r.status, r.reason = rpc.FileMerged, mergedReason
	}
	if r.target.Mode == s.after.Mode {
		r.target.Mode = s.before.Mode
	}
	old := state{Kind: file, Mode: r.target.Mode, Hash: s.before.Hash}
	if s.before.Hash == s.after.Hash || r.target.Hash == s.before.Hash {
		return nil
	} else if r.target.Hash == s.after.Hash {
		r.become(old)
		return nil
	}
	before, errBefore := r.load(s.before.Hash)
	after, errAfter := r.load(s.after.Hash)
	if err := errors.Join(errBefore, errAfter, r.fill()); err != nil {
		return err
	}
	if !isText(before) || !isText(after) || !isText(r.target.data) {
		if r.conflict("it has been changed since, and binary files cannot be merged"); !r.cautious {
			r.become(old)
		}
		return nil
	}
	winner, loser := before, r.target.data
	if r.cautious {
		winner, loser = loser, winner
	}
	merged, conflict := merge(after, winner, loser)
	if conflict {
		r.conflict("the same or adjacent lines have been changed since")
	}
	r.target, r.computed = fileVersion(merged, r.target.Mode), true
	return nil
}

func (r *reverter) conflict(why string) { r.status, r.reason = rpc.FileConflict, why }

func (r *reverter) become(s state) {
	r.target, r.loaded, r.computed = version{state: s}, !s.hasContent(), false
}

func (r *reverter) fill() (err error) {
	if !r.loaded {
		r.target.data, err = r.load(r.target.Hash)
		r.loaded = true
	}
	return err
}
