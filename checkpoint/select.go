package checkpoint

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Selection picks changes: those of some turns, everyone's since a checkpoint, or
// those of a rewind. Paths and Hunks narrow it.
type Selection struct {
	Thread             rpc.ThreadID
	Turns              []rpc.TurnID
	Checkpoint, Rewind string
	Paths, Hunks       []string
	// A fork shares turns with other threads, and each may retry them. Of the
	// others' changes, only those that Lenders had made by ForkedAt are Thread's.
	Lenders  []rpc.ThreadID
	ForkedAt int64
}

// foreign returns a test for the changes that other threads made in the selected turns.
func (s Selection) foreign() func(change) bool {
	turns := setOf(s.Turns)
	return func(c change) bool {
		inherited := slices.Contains(s.Lenders, c.Author.Thread) && c.when().millis() <= s.ForkedAt
		return turns[c.Author.Turn] && c.Author.Thread != s.Thread && !inherited
	}
}

// trail is the selected changes of one path, oldest first.
type trail struct {
	path    string
	changes []change
	pruned  bool // Older ones were selected too, and have been dropped.
}

func (t trail) positions() (seqs []position) {
	for _, c := range t.changes {
		seqs = append(seqs, c.seq)
	}
	return seqs
}

// selected is a Selection, read from the log.
type selected struct {
	Selection
	trails []trail  // By path.
	notes  []string // What no rewind reaches.
	start  mark     // The checkpoint that it goes back to, if there is one.
}

// spans returns what reverting a trail inverts. Since a checkpoint, no change is left out in between.
func (s *selected) spans(t trail) []span {
	if s.Checkpoint != "" && len(t.changes) > 0 {
		return []span{{t.changes[0].Before, t.changes[len(t.changes)-1].After}}
	}
	return spansOf(t.changes)
}

// query says how to read a Selection.
type query struct {
	until    string // A checkpoint to stop at.
	recorded bool   // Keep changes that have been reverted.
}

// choose reads only the history of the paths involved.
func (l *Log) choose(ctx context.Context, sel Selection, q query) (*selected, error) {
	s, end := &selected{Selection: sel}, mark{At: math.MaxUint64}
	var err error
	if q.until != "" {
		end, err = l.findMark(q.until)
	}
	if err == nil && (sel.Checkpoint != "" || l.anyWindow(func(w *window) bool { return !w.attended() })) {
		err = l.catchUp(ctx)
	} else if err == nil && len(sel.Turns) > 0 {
		err = l.Audit(ctx)
	}
	if err != nil {
		return nil, err
	}
	byPath, err := l.positions(s)
	if err != nil {
		return nil, err
	} else if end.At < s.start.At {
		return nil, rpc.Errorf(rpc.CodeInvalidParams, "checkpoint %.80q is older than %.80q; give the older one first", q.until, sel.Checkpoint)
	}
	wanted, foreign := l.pathFilter(sel.Paths), sel.foreign()
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(byPath)), func(path string) bool { return path != "" && !wanted(path) })
	trails, err := eachOf(ctx, paths, func(path string) (*trail, error) {
		t, err := l.trail(path, byPath[path], q.recorded || sel.Checkpoint != "")
		if sel.Checkpoint != "" {
			t.changes = slices.DeleteFunc(t.changes, func(c change) bool { return c.when() <= s.start.At || c.when() > end.At })
		} else if len(sel.Turns) > 0 {
			t.changes = slices.DeleteFunc(t.changes, foreign)
		}
		return &t, err
	})
	for _, t := range trails {
		s.add(*t)
	}
	return s, err
}

func (s *selected) add(t trail) {
	if t.path == "" {
		seen := map[string]bool{}
		for _, c := range t.changes {
			if !seen[c.Note] {
				seen[c.Note], s.notes = true, append(s.notes, c.Note)
			}
		}
	} else if len(t.changes) > 0 || t.pruned {
		s.trails = append(s.trails, t)
	}
}

// positions returns the selected positions by path, and sets s.start.
func (l *Log) positions(s *selected) (map[string][]position, error) {
	byPath := map[string][]position{}
	gather := func(r kv.Range, skip int) error {
		return l.db.Scan(r, func(key, value []byte) error {
			path := string(value[skip:])
			byPath[path] = append(byPath[path], positionOf(key))
			return nil
		})
	}
	switch {
	case s.Checkpoint != "":
		up, err := l.upkeep()
		if err == nil {
			s.start, err = l.findMark(s.Checkpoint)
		}
		if err != nil {
			return nil, err
		} else if up.Horizon > s.start.At {
			s.notes = append(s.notes, "The oldest changes since this checkpoint were dropped, being past the age limit or the quota.")
		}
		return byPath, gather(s.start.At.onward(logKeys), 0)
	case s.Rewind != "":
		if _, err := l.findRewind(s.Rewind); err != nil {
			return nil, err
		}
		return byPath, gather(kv.Prefix(groupKeys.Dir(s.Rewind)), 1)
	}
	for _, turn := range s.Turns {
		// An imported turn has no checkpoint.
		if m, err := l.findMark(string(turn)); err == nil && (s.start.At == 0 || m.At < s.start.At) {
			s.start = m
		}
		if err := gather(kv.Prefix(groupKeys.Dir(string(turn))), 1); err != nil {
			return nil, err
		}
	}
	return byPath, nil
}

func (l *Log) pathFilter(given []string) func(path string) bool {
	wanted := map[string]bool{}
	for _, path := range given {
		wanted[l.pathOf(path)] = true
	}
	return func(path string) bool {
		path = wire(path)
		found := len(wanted) == 0 || wanted[path] || wanted[""] && inside(path)
		for dir := range ancestors(path) {
			found = found || wanted[dir]
		}
		return found
	}
}

func (l *Log) trail(path string, seqs []position, recorded bool) (trail, error) {
	var history []change
	first := slices.Min(seqs)
	err := l.scanChanges(first.onward(pathKeys(path)), func(c change) error {
		history = append(history, c)
		return nil
	})
	chosen := map[position]bool{}
	for _, seq := range seqs {
		chosen[seq] = true
	}
	t := trail{path: path, pruned: len(history) == 0 || history[0].seq != first}
	if recorded {
		t.changes = slices.DeleteFunc(history, func(c change) bool { return !chosen[c.seq] })
	} else {
		t.changes = standing(history, chosen)
	}
	return t, err
}

// standing returns the chosen changes of one path's history that are still in
// effect. A change is not if a rewind reverted it, unless that rewind was itself
// reverted. A rewind of some hunks goes with the changes that it amended.
func standing(history []change, chosen map[position]bool) (changes []change) {
	reverted := map[position]bool{}
	for _, c := range slices.Backward(history) {
		for _, seq := range c.Reverts {
			reverted[seq] = reverted[seq] || !reverted[c.seq]
		}
	}
	taken := map[position]bool{}
	for _, c := range history {
		amends := len(c.Amends) > 0 && !slices.ContainsFunc(c.Amends, func(seq position) bool { return !taken[seq] })
		if (chosen[c.seq] || amends) && !reverted[c.seq] {
			taken[c.seq], changes = true, append(changes, c)
		}
	}
	return changes
}
