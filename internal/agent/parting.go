package agent

import (
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const lookAgain = "Read files again before you rely on them."

// tellIfParted leaves a note on s if its conversation goes from one path to
// another while the files stay, and the turns that differ changed files.
func (a *Agent) tellIfParted(s *thread.State, from, to thread.Path) error {
	shared := from.Shared(to)
	// The turn that the paths part in counts too, unless both end it there.
	var turns []thread.Mark
	if cutTurn, _, err := a.journal.FindTurn(from.Before(shared+1), ""); err == nil {
		if _, whole, err := a.journal.FindTurn(from, cutTurn.ID); err == nil && whole.Leaf() > shared {
			turns = append(turns, cutTurn)
		}
	}
	for _, path := range []thread.Path{from, to} {
		later, err := a.journal.Marks(path.After(shared), thread.Forward, 0)
		if err != nil {
			return err
		}
		turns = append(turns, later...)
	}
	for _, turn := range turns {
		if n, err := a.files.FileCount(turn.ID); err != nil {
			return err
		} else if n > 0 {
			s.Tell("The conversation was moved, but files were not: they may hold changes that you have no record of here, or lack ones that you have. " + lookAgain)
			break
		}
	}
	return nil
}

// tellOfRewinds leaves a note on s if the workspace was rewound to a checkpoint
// since source, which is s or its origin, last ran. Such a rewind belongs to no thread.
func (a *Agent) tellOfRewinds(s, source *thread.State) error {
	if source.Turn != nil || len(source.Path) == 0 {
		return nil
	}
	recent, err := a.files.Rewinds(rpc.RewindListParams{Limit: 5})
	if slices.ContainsFunc(recent.Rewinds, func(r rpc.Rewind) bool { return r.ThreadID == "" && r.Files > 0 && r.Time >= source.UpdatedAt() }) {
		s.Tell("The user rewound the workspace to a checkpoint, so files may no longer be as this conversation left them. " + lookAgain)
	}
	return err
}

func (a *Agent) tellLeftAlone(id rpc.ThreadID, files []rpc.PlanFile) {
	var left []string
	for _, f := range files {
		if !f.Applied && f.Status != rpc.FileNoop {
			left = append(left, f.Path)
		}
	}
	if len(left) > 0 {
		a.logged("note a partial rewind", a.journal.Update(id, func(t *thread.Thread) error {
			t.Tell("The user rewound the conversation, but these files could not be rewound with it: " + listPaths(left) + ". " + lookAgain)
			return nil
		}))
	}
}

func listPaths(paths []string) string {
	const most = 30
	if len(paths) > most {
		return strings.Join(paths[:most], ", ") + " and more"
	}
	return strings.Join(paths, ", ")
}
