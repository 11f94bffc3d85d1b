package checkpoint

import "slices"

// side is one descendant of a merge's base, read from top to bottom.
type side struct {
	lines []string
	edits []edit // From the base, those not yet taken.
	shift int    // A base line's number plus this is its number in lines.
}

// take consumes the edits that start by end, and returns where they reach.
func (s *side) take(end int) int {
	for len(s.edits) > 0 && s.edits[0].Start <= end {
		e := s.edits[0]
		end, s.shift, s.edits = max(end, e.End), e.ReplEnd-e.End, s.edits[1:]
	}
	return end
}

func (s *side) next(limit int) int {
	if len(s.edits) == 0 {
		return limit
	}
	return min(limit, s.edits[0].Start)
}

// merge combines two sides' edits to base. As in git, edits that overlap or
// touch conflict unless they are the same. In a conflict, winner's lines stay.
func merge(base, winner, loser []byte) (merged []byte, conflict bool) {
	lines := splitLines(base)
	w, l := side{lines: splitLines(winner)}, side{lines: splitLines(loser)}
	w.edits, l.edits = diffLines(lines, w.lines), diffLines(lines, l.lines)
	done := 0
	for len(w.edits)+len(l.edits) > 0 {
		start := w.next(l.next(len(lines)))
		wasW, wasL, end := w, l, start
		for w.next(l.next(end+1)) <= end {
			end = w.take(l.take(end))
		}
		wins, loses := w.lines[start+wasW.shift:end+w.shift], l.lines[start+wasL.shift:end+l.shift]
		if len(w.edits) == len(wasW.edits) {
			wins = loses
		} else if len(l.edits) != len(wasL.edits) && !slices.Equal(wins, loses) {
			conflict = true
		}
		merged, done = appendLines(appendLines(merged, lines[done:start]), wins), end
	}
	return appendLines(merged, lines[done:]), conflict
}
