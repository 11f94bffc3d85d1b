// Package threads_test covers the journal, turns, approvals, context and sub-agents through the real binary.
package threads_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var (
	say  = fakemodel.Say
	use  = fakemodel.Use
	full = h.Config{Mode: rpc.ModeFull}
)

// open starts a parallel test with a project, an editor and a thread.
func open(t *testing.T, config ...h.Config) (*h.Project, *h.Editor, rpc.ThreadID) {
	t.Helper()
	t.Parallel()
	p := h.New(t, config...)
	e := p.Editor()
	return p, e, e.Thread()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func of(id rpc.ThreadID) rpc.ThreadParams { return rpc.ThreadParams{ThreadID: id} }

func input(id rpc.ThreadID, text string) rpc.InputParams {
	return rpc.InputParams{ThreadID: id, Input: rpc.Text(text)}
}

// held is a reply that streams its text and then waits for its gate.
func held(gate, text string) fakemodel.Reply { return fakemodel.Reply{Text: text, Hold: gate} }

// when keeps replies for the thread whose first message has the marker.
func when(marker string, replies ...fakemodel.Reply) []fakemodel.Reply {
	for i := range replies {
		replies[i].When = marker
	}
	return replies
}

func dialogue(e *h.Editor, id rpc.ThreadID) []string {
	return e.Texts(id, rpc.KindUser, rpc.KindAssistant)
}

func statuses(e *h.Editor, id rpc.ThreadID) (all []rpc.CallStatus) {
	for _, entry := range e.Entries(id, rpc.KindToolResult) {
		all = append(all, entry.Result.Status)
	}
	return all
}

func lastEnd(e *h.Editor, id rpc.ThreadID) rpc.TurnEnd {
	ends := e.Entries(id, rpc.KindTurnEnd)
	return *ends[len(ends)-1].End
}

func failedWith(t *testing.T, end rpc.TurnEnd, code rpc.FailureCode) string {
	t.Helper()
	if end.Status != rpc.StatusFailed || end.Failure.Code != code {
		t.Fatalf("the turn ended %s with %+v, want the failure %s", end.Status, end.Failure, code)
	}
	return end.Failure.Message
}

// awaitOther waits for the end of a turn of the thread that is none of the known ones.
func awaitOther(e *h.Editor, id rpc.ThreadID, known ...rpc.TurnID) rpc.CompletedParams {
	return h.Await(e, rpc.TurnCompleted, func(c rpc.CompletedParams) bool {
		return c.ThreadID == id && !slices.Contains(known, c.TurnID)
	})
}

func awaitText(e *h.Editor, text string) {
	h.Await(e, rpc.TurnDelta, func(d rpc.Delta) bool { return strings.Contains(d.Text, text) })
}

func titles(threads []rpc.Thread) (all []string) {
	for _, thread := range threads {
		all = append(all, thread.Title)
	}
	return all
}

// inStore stops the owner and opens its store.
func inStore(p *h.Project, use func(*kv.DB)) {
	p.T.Helper()
	p.Stop()
	db, err := kv.Open(p.WorkspaceDir()+"/store", kv.Options{})
	if err != nil {
		p.T.Fatal(err)
	}
	use(db)
	if err := db.Close(); err != nil {
		p.T.Fatal(err)
	}
}

// stored reports whether any value under the threads' keys holds text.
func stored(p *h.Project, text string) (found bool) {
	inStore(p, func(db *kv.DB) {
		_ = db.Scan(kv.Prefix(kv.Threads), func(_, value []byte) error {
			found = found || strings.Contains(string(value), text)
			return nil
		})
	})
	return found
}
