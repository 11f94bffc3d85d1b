package format

import (
	"bytes"
	"encoding/base64"
	"flag"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var writeTo = flag.String("write", "", "write a sample of this build's format to this new folder")

var startFiles = h.Files{"a.txt": "one\ntwo\n", "src/b.txt": "b\n", "chunked.txt": strings.Repeat("a line\n", 200_000)}

// A new format gets a new sample. A released one is never written again.
func TestWriteASample(t *testing.T) {
	if *writeTo == "" {
		t.Skip("give -write")
	}
	p := h.New(t, config)
	p.Root = "/tmp/project" // Tool results quote it.
	must(t, os.Mkdir(p.Root, 0o755))
	defer os.RemoveAll(p.Root)
	for path, text := range startFiles {
		p.Write(path, text)
	}
	e := p.Editor()
	h.Call(e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{Label: "start"})
	id := work(p, e)
	branchOut(p, e, id)
	p.Kill()
	e = e.Restart() // This writes a table, and leaves the answers nothing that only a running turn knows.
	h.Call(e, rpc.ThreadCreate, rpc.ThreadCreateParams{Title: "In the log"})

	answers, err := json.Marshal(readAll(e), json.Deterministic(true), jsontext.Multiline(true), jsontext.WithIndent(""))
	must(t, err)
	p.Stop()
	must(t, os.CopyFS(*writeTo+"/store", os.DirFS(p.WorkspaceDir()+"/store")))
	must(t, os.CopyFS(*writeTo+"/project", os.DirFS(p.Root)))
	p.Write(*writeTo+"/answers.json", string(answers)+"\n")
}

func work(p *h.Project, e *h.Editor) rpc.ThreadID {
	id := h.Call(e, rpc.ThreadCreate, rpc.ThreadCreateParams{RequestID: "create"}).Thread.ID
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
	edit := h.Edit("a.txt", "one", "1")
	edit.Text, edit.Reasoning = "Editing.", "It needs a digit."
	p.Model.Script(edit, h.Shell("rm src/b.txt"), h.Shell("rm chunked.txt; seq 8000"), fakemodel.Say("Done."))
	turn := h.Call(e, rpc.TurnStart, rpc.InputParams{ThreadID: id, RequestID: "start", Input: []rpc.Part{
		{Type: rpc.PartText, Text: "Tidy up"}, {Type: rpc.PartFile, Path: "a.txt"},
		{Type: rpc.PartImage, Data: base64.StdEncoding.EncodeToString(picture.Bytes())},
	}}).TurnID
	h.Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: e.Approval().ID, Decision: rpc.Approve, Remember: rpc.ScopeThread})
	e.Reject(e.Approval(), "keep it")
	h.Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: e.Approval().ID, Decision: rpc.Approve, Remember: rpc.ScopeWorkspace})
	e.Completed(turn)
	h.Call(e, rpc.ReviewKeep, rpc.ReviewParams{ThreadID: id, Paths: []string{"a.txt"}})

	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModeFull})
	p.Write("a.txt", "1\ntwo\nby hand\n")
	child := h.Write("src/c.txt", "c\n")
	child.When = "errand"
	todo := fakemodel.Use("todo", h.Args{"todos": []h.Args{{"text": "delegate", "status": "completed"}}})
	e.Run(id, "Delegate", child, todo, fakemodel.Use("task", h.Args{"prompt": "errand"}), fakemodel.Say("Delegated."))
	h.Call(e, rpc.ThreadCompact, rpc.ThreadParams{ThreadID: id})
	return id
}

func branchOut(p *h.Project, e *h.Editor, id rpc.ThreadID) {
	turn := e.Run(id, "Try this", h.Shell("ln -s a.txt link; chmod +x src/b.txt"))
	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn})
	e.Ended(e.Start(id, "Fail", fakemodel.Reply{Status: 400}))
	e.Completed(h.Call(e, rpc.TurnRetry, rpc.RetryParams{ThreadID: id}).TurnID)

	gone := e.Thread()
	e.Run(gone, "Shared with a fork", fakemodel.Say(strings.Repeat("Long. ", 11_000)))
	fork := h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: gone}).Thread.ID
	h.Call(e, rpc.ThreadDelete, rpc.ThreadParams{ThreadID: gone})
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: fork, Archived: new(true)})
	h.Call(e, rpc.StoreGC, rpc.Empty{})

	waiting := e.Thread()
	e.Start(waiting, "Ask first", h.Shell("echo yes > approved.txt"))
	e.Approval()
	h.Call(e, rpc.TurnQueue, rpc.InputParams{ThreadID: waiting, Input: rpc.Text("Then this")})
	p.Model.Reset()
}

type reader struct {
	e         *h.Editor
	exchanges []exchange
}

func ask[P, R any](r *reader, method rpc.Request[P, R], params P) R {
	result := h.Call(r.e, method, params)
	r.exchanges = append(r.exchanges, exchange{string(method), params, result})
	return result
}

func readAll(e *h.Editor) []exchange {
	r := &reader{e: e}
	for _, archived := range []bool{false, true} {
		for _, thread := range ask(r, rpc.ThreadList, rpc.ThreadListParams{Archived: archived, RootOnly: new(false)}).Threads {
			r.thread(thread.ID)
		}
	}
	ask(r, rpc.ThreadList, rpc.ThreadListParams{Query: "delegated"})
	ask(r, rpc.ThreadCreate, rpc.ThreadCreateParams{RequestID: "create"})
	ask(r, rpc.ApprovalList, rpc.ApprovalListParams{})
	ask(r, rpc.CheckpointList, rpc.CheckpointListParams{})
	ask(r, rpc.RewindList, rpc.RewindListParams{})
	for _, path := range []string{"chunked.txt", "link", "src/b.txt", "src/c.txt"} {
		ask(r, rpc.CheckpointHistory, rpc.HistoryParams{Path: path})
	}
	for _, change := range ask(r, rpc.CheckpointHistory, rpc.HistoryParams{Path: "a.txt"}).Changes {
		ask(r, rpc.ContentRead, rpc.ContentParams{Hash: change.Before})
	}
	ask(r, rpc.StoreCheck, rpc.Empty{})
	return r.exchanges
}

func (r *reader) thread(id rpc.ThreadID) {
	for _, entry := range ask(r, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id}).Entries {
		if entry.Result != nil && entry.Result.ArtifactID != "" {
			ask(r, rpc.ArtifactRead, rpc.ArtifactReadParams{ThreadID: id, ArtifactID: entry.Result.ArtifactID, Limit: 100})
		}
		for _, part := range entry.Attachments {
			if part.Type == rpc.PartImage {
				ask(r, rpc.ContentRead, rpc.ContentParams{Hash: part.Hash})
			}
		}
	}
	ask(r, rpc.ThreadBranches, rpc.ThreadParams{ThreadID: id})
	ask(r, rpc.RuleList, rpc.RuleListParams{ThreadID: id})
	ask(r, rpc.CheckpointList, rpc.CheckpointListParams{ThreadID: id})
}
