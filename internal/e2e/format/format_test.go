// Package format holds every build to the stores that earlier ones wrote.
package format

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var sample = filepath.Join(h.ModuleRoot(), "testdata", "format1")

// The sample's history is to stay however old it gets.
var config = h.Config{Settings: "auto_title = false\n[checkpoints]\nmax_age_days = 100000"}

// exchange is a request to the build that wrote the sample, with its answer.
type exchange struct {
	Method string `json:"method"`
	Params any    `json:"params"`
	Result any    `json:"result"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStoreInFormat1IsReadWholeAndWorkedOn(t *testing.T) {
	p := h.New(t, config)
	e := p.Editor()
	p.Stop()
	store := p.WorkspaceDir() + "/store"
	must(t, os.RemoveAll(store))
	must(t, os.CopyFS(store, os.DirFS(sample+"/store")))
	must(t, os.CopyFS(p.Root, os.DirFS(sample+"/project")))
	var exchanges []exchange
	must(t, json.Unmarshal([]byte(p.Read(sample+"/answers.json")), &exchanges))

	e = e.Restart()
	for _, x := range exchanges {
		if got := h.Call(e, rpc.Request[any, any](x.Method), x.Params); !holds(got, x.Result) {
			t.Errorf("%s %v:\n got %.3000v\nwant %.3000v", x.Method, x.Params, got, x.Result)
		}
	}

	waiting := h.Call(e, rpc.ApprovalList, rpc.ApprovalListParams{}).Approvals[0]
	e.Approve(waiting)
	e.Completed(waiting.TurnID)
	p.Expect("approved.txt", "yes\n")
	h.Await(e, rpc.TurnCompleted, func(c rpc.CompletedParams) bool { return c.TurnID != waiting.TurnID }) // The queued one.
	for _, thread := range h.Call(e, rpc.ThreadList, rpc.ThreadListParams{}).Threads {
		e.Run(thread.ID, "and now?", fakemodel.Say("still here"))
	}
	e.Rewind(rpc.PlanParams{CheckpointID: "start"})
	if got := p.Files(); !reflect.DeepEqual(got, startFiles) {
		t.Errorf("after a rewind to the start: %q", got)
	}
}

// holds lets a later build add fields to an answer.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		for name := range want {
			ok = ok && holds(got[name], want[name])
		}
		return ok
	case []any:
		got, _ := got.([]any)
		ok := len(got) == len(want)
		for i := range want {
			ok = ok && holds(got[i], want[i])
		}
		return ok
	}
	return got == want
}
