package crash

import (
	"regexp"
	"slices"
	"strings"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// survivor is what an editor finds after a crash.
type survivor struct {
	p       *h.Project
	e       *h.Editor
	threads []rpc.Thread
	pending map[rpc.ApprovalID]bool // Right after the crash.
	entries map[rpc.EntryID]rpc.Entry
	ends    map[rpc.TurnID]rpc.TurnStatus
}

// survive continues all that a crash cut short, and checks what must hold after any crash.
func survive(p *h.Project, e *h.Editor, promises []promise) *survivor {
	s := &survivor{p: p, e: e, pending: map[rpc.ApprovalID]bool{}, entries: map[rpc.EntryID]rpc.Entry{}, ends: map[rpc.TurnID]rpc.TurnStatus{}}
	if problems := h.Call(e, rpc.StoreCheck, rpc.Empty{}).Problems; len(problems) > 0 {
		p.T.Errorf("store/check: %q", problems)
	}
	p.Eventually("every turn has ended", s.goOn)
	for _, thread := range s.threads {
		s.readBranches(thread.ID)
	}
	for _, promise := range promises {
		if !promise.kept(s) {
			p.T.Errorf("lost: %s", promise.what)
		}
	}
	s.checkCommands()
	s.checkFiles()
	return s
}

// goOn does what a user would: it approves what waits and resumes what was interrupted.
func (s *survivor) goOn() (idle bool) {
	for _, a := range h.Call(s.e, rpc.ApprovalList, rpc.ApprovalListParams{}).Approvals {
		s.pending[a.ID] = true
		s.e.Approve(a)
	}
	s.threads = h.Call(s.e, rpc.ThreadList, rpc.ThreadListParams{Limit: 1000, RootOnly: new(false)}).Threads
	idle = true
	for _, thread := range s.threads {
		switch {
		case thread.Status == rpc.ThreadRunning || thread.Status == rpc.ThreadWaiting:
			idle = false
		case thread.Status == rpc.ThreadInterrupted && thread.ParentID == "":
			idle = false
			h.Call(s.e, rpc.TurnResume, rpc.ThreadParams{ThreadID: thread.ID})
		}
	}
	return idle
}

func (s *survivor) readBranches(id rpc.ThreadID) {
	s.read(id)
	for _, branch := range h.Call(s.e, rpc.ThreadBranches, rpc.ThreadParams{ThreadID: id}).Branches {
		if !branch.Current {
			h.Call(s.e, rpc.ThreadSwitch, rpc.ThreadSwitchParams{ThreadID: id, LeafID: branch.LeafID})
			s.read(id)
		}
	}
}

func (s *survivor) read(id rpc.ThreadID) {
	for _, entry := range s.e.Entries(id) {
		if s.entries[entry.ID] = entry; entry.End != nil {
			s.ends[entry.TurnID] = entry.End.Status
		}
	}
}

func (s *survivor) refusal(id rpc.ThreadID) rpc.ErrorCode {
	_, err := h.Try(s.e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id, Limit: 1})
	return rpc.CodeOf(err)
}

var tagged = regexp.MustCompile(`echo (\S+) >> \\"\$HOME/ledger`)

// checkCommands compares how often each command ran with what the journal says of it.
func (s *survivor) checkCommands() {
	runs := map[string]int{}
	for tag := range strings.FieldsSeq(strings.TrimPrefix(s.p.Read(ledger(s.p)), h.Absent)) {
		runs[tag]++
	}
	possible := map[rpc.CallStatus][]int{rpc.CallCompleted: {1}, rpc.CallFailed: {0, 1}, rpc.CallUnknown: {0, 1}, rpc.CallCancelled: {0}, rpc.CallRejected: {0}}
	for _, entry := range s.entries {
		if entry.Result == nil {
			continue
		}
		if match := tagged.FindStringSubmatch(s.entries[entry.Result.CallID].Call.Arguments); match != nil {
			if tag := match[1]; !slices.Contains(possible[entry.Result.Status], runs[tag]) {
				s.p.T.Errorf("command %s ran %d times, and the journal says %s", tag, runs[tag], entry.Result.Status)
			}
			delete(runs, match[1])
		}
	}
	if len(runs) > 0 {
		s.p.T.Errorf("commands ran that the journal does not know: %v", runs)
	}
}

// checkFiles relies on no script writing a line twice to a file named *.lines.
func (s *survivor) checkFiles() {
	for path, text := range s.p.Files() {
		if isTemporary(path) {
			s.p.T.Errorf("%s was left behind", path)
		}
		lines := slices.Sorted(strings.Lines(text))
		if strings.HasSuffix(path, ".lines") && (!slices.Contains(lines, "END\n") || len(lines) != len(slices.Compact(lines))) {
			s.p.T.Errorf("%s is cut or was edited twice: %.500q", path, text)
		}
	}
}

// rewindTo forces the workspace back to a checkpoint.
func (s *survivor) rewindTo(checkpoint string) {
	plan := h.Call(s.e, rpc.RewindPlan, rpc.PlanParams{CheckpointID: checkpoint})
	apply := rpc.ApplyParams{PlanID: plan.PlanID}
	for _, f := range plan.Files {
		apply.Force = append(apply.Force, f.Path)
	}
	h.Call(s.e, rpc.RewindApply, apply)
}
