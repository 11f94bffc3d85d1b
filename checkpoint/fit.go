package checkpoint

import (
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// fit checks each step against the folders around it, so that the preview says
// what will happen. Steps are in the order of their paths.
func (l *Log) fit(steps []*planned) {
	byPath, filled := map[string]*planned{}, map[string]bool{}
	for _, s := range steps {
		byPath[s.path()] = s
		for dir := range ancestors(s.path()) {
			filled[dir] = true
		}
	}
	for _, s := range steps {
		s.implied = filled[s.path()] && onlyFolders(s.From, s.To) && (s.From.Kind != s.To.Kind || s.status == rpc.FileNoop)
	}
	folders := map[string]version{}
	for _, s := range steps {
		if s.possible() && !s.InBuffer {
			l.fitAbove(s, byPath, folders)
		}
	}
	needed := map[string]bool{}
	for _, s := range slices.Backward(steps) {
		switch {
		case !s.possible() || s.To.Kind == folder:
		case needed[s.path()]:
			s.stay("the rewind restores files into it")
		case s.From.Kind == folder:
			l.fitBelow(s, byPath)
		}
		for dir := range ancestors(s.path()) {
			needed[dir] = needed[dir] || s.possible() && s.To.Kind != absent
		}
	}
}

// fitAbove checks that a step's path will be in a real folder that can be written.
func (l *Log) fitAbove(s *planned, byPath map[string]*planned, folders map[string]version) {
	for dir := parentOf(s.path()); ; dir = parentOf(dir) {
		above := byPath[dir]
		if above != nil && above.possible() && (above.To.Kind == folder || above.From.Kind == folder && s.To.Kind == absent) {
			if s.blocker = above.blocker; above.swaps() && above.To.Kind == folder && !above.automatic() {
				s.blocker = above
			}
			if s.blocker != nil && s.automatic() {
				s.status, s.reason = s.blocker.status, fmt.Sprintf("%s has to become a folder first", wire(s.blocker.path()))
			}
			return
		}
		if _, ok := folders[dir]; !ok {
			folders[dir] = version{state: l.look(dir).state}
		}
		switch kind := folders[dir].Kind; {
		case kind == absent && dir != "":
			continue
		case kind == absent:
		case kind != folder:
			s.status, s.reason = rpc.FileUnrestorable, fmt.Sprintf("%s is no longer a folder; move it away first", wire(dir))
		case !writable(l.abs(dir)):
			s.status, s.reason = rpc.FileUnrestorable, "its folder is read-only; make it writable first"
		}
		return
	}
}

// fitBelow checks that a folder that is to go will be empty. Nothing is ever deleted recursively.
func (l *Log) fitBelow(s *planned, byPath map[string]*planned) {
	items, err := list(l.abs(s.path()))
	stays := err != nil
	for _, it := range items {
		below := byPath[join(s.path(), it.base)]
		if below == nil || !below.possible() || below.To.Kind != absent {
			stays = true
		} else if !below.automatic() && s.automatic() {
			s.status, s.reason = below.status, "it is now a folder, and holds files that go only if forced"
		}
	}
	if stays {
		s.stay("it holds other files")
	}
}

// stay gives up a step whose path has to be a folder.
func (p *planned) stay(why string) {
	p.status, p.reason = rpc.FileUnrestorable, "it has to be a folder, since "+why
	if p.To.Kind == absent {
		p.status = rpc.FileNoop
	}
}

// chosen returns the steps to take, given the paths that are forced.
func (p *plan) chosen(force map[string]bool) (steps []*planned) {
	units := map[string]bool{}
	for _, s := range p.steps {
		units[s.unit] = units[s.unit] || s.unit != "" && force[wire(s.path())]
	}
	needed, occupied := map[string]bool{}, map[string]bool{}
	for _, s := range slices.Backward(p.steps) {
		path := s.path()
		take := s.automatic() || force[wire(path)] || units[s.unit]
		if s.implied {
			take = needed[path] && (s.To.Kind == folder || !occupied[path])
		}
		if take = take && s.possible(); take {
			steps = append(steps, s)
		}
		for dir := range ancestors(path) {
			needed[dir] = needed[dir] || take
			occupied[dir] = occupied[dir] || !take && s.From.Kind != absent
		}
	}
	slices.Reverse(steps)
	return steps
}
