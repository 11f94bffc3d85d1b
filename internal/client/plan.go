package client

import "github.com/agent-lsp/agent-lsp/rpc"

// An Outcome sorts the files of a plan by what applying it would do.
type Outcome struct {
	Change []rpc.PlanFile // Reverted.
	Leave  []rpc.PlanFile // Left as they are, though they differ.
	Force  []string       // For rewind/apply.
	// Some of Leave could be reverted by force.
	Forcible bool
}

// Foresee says what applying a plan would do, with or without forcing its held and conflicting files.
func Foresee(plan rpc.Plan, force bool) Outcome {
	var o Outcome
	for _, f := range plan.Files {
		needsForce := f.Status == rpc.FileHeld || f.Status == rpc.FileConflict
		switch {
		case f.Status == rpc.FileNoop:
		case f.Status == rpc.FileOK || f.Status == rpc.FileMerged:
			o.Change = append(o.Change, f)
		case needsForce && force:
			o.Change, o.Force = append(o.Change, f), append(o.Force, f.Path)
		default:
			o.Leave, o.Forcible = append(o.Leave, f), o.Forcible || needsForce
		}
	}
	return o
}

// Applied sorts the files of a finished rewind by what it did.
func Applied(result rpc.ApplyResult) Outcome {
	var o Outcome
	for _, f := range result.Files {
		if f.Applied {
			o.Change = append(o.Change, f)
		} else if f.Status != rpc.FileNoop {
			o.Leave = append(o.Leave, f)
		}
	}
	return o
}

// Scope names what changes, as in "2 files and the conversation". It is empty if nothing does.
func (o Outcome) Scope(conversation bool) string {
	switch files := Count(len(o.Change), "file"); {
	case len(o.Change) > 0 && conversation:
		return files + " and the conversation"
	case len(o.Change) > 0:
		return files
	case conversation:
		return "the conversation"
	}
	return ""
}
