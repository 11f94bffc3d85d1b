package threads_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func archive(p *h.Project, e *h.Editor, id rpc.ThreadID) rpc.ImportParams {
	path := filepath.Join(p.T.TempDir(), "thread.zip")
	h.Call(e, rpc.ThreadExport, rpc.ExportParams{ThreadID: id, Format: rpc.ExportArchive, Path: path})
	return rpc.ImportParams{Path: path}
}

// repack copies an archive, passing each file through edit.
func repack(t *testing.T, path string, edit func(name, content string) string) rpc.ImportParams {
	t.Helper()
	in, err := zip.OpenReader(path)
	equal(t, "error", err, nil)
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for _, f := range in.File {
		r, _ := f.Open()
		content, _ := io.ReadAll(r)
		w, _ := z.Create(f.Name)
		_, _ = io.WriteString(w, edit(f.Name, string(content)))
	}
	_, _ = z.Close(), in.Close()
	copied := filepath.Join(t.TempDir(), "copy.zip")
	equal(t, "error", os.WriteFile(copied, out.Bytes(), 0o600), nil)
	return rpc.ImportParams{Path: copied}
}

func TestExportsHoldNoSecretsOrPrivateFiles(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	p, e, id := open(t, h.Config{Mode: rpc.ModeFull, Git: true, Env: []string{"DB_PASSWORD=correct-horse-battery"}, Files: h.Files{
		".gitignore": "data/\n", "data/people.csv": "private-row\n", ".env": "COLOR=private-color\n", "a.txt": "public ``` text\n",
	}})
	e.Run(id, "my token is "+token,
		h.Read("a.txt"), h.Read("data/people.csv"), h.Shell("cat .env"), h.Write("data/new.csv", "private-written"),
		h.Shell("cat > data/more.csv <<EOF\nprivate-heredoc\nEOF"),
		use("search_history", h.Args{"query": "-row"}), h.Shell("seq 1 9000; echo $DB_PASSWORD; seq 1 9000"), say("all read"))
	p.Model.Script(say("seen"))
	e.Completed(h.Call(e, rpc.TurnStart, rpc.InputParams{ThreadID: id, Input: []rpc.Part{{Type: rpc.PartFile, Path: "data/people.csv"}}}).TurnID)

	markdown := h.Call(e, rpc.ThreadExport, rpc.ExportParams{ThreadID: id})
	h.Contains(t, markdown.Text, "## User\n\nmy token is", "````\n", "all read")
	var packed strings.Builder
	repack(t, archive(p, e, id).Path, func(_, content string) string { packed.WriteString(content); return content })
	for _, text := range []string{markdown.Text, packed.String()} {
		h.Contains(t, text, "public")
		h.Lacks(t, text, token, "correct-horse", "private-", p.Root)
	}
}

func TestAnArchiveCarriesTheWholeTreeToAnotherMachine(t *testing.T) {
	p, e, source := open(t, h.Config{Mode: rpc.ModeFull, Settings: "auto_title = false"})
	e.Run(source, "start", h.Shell("seq 1 20000"), say("counted"))
	talk(e, source, 8, 9)
	id := h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: source, Position: rpc.ForkBefore}).Thread.ID
	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: talk(e, id, 1, 1)[0]})
	e.Run(id, "delegate", task("help"), say("helped"), say("done"))
	p.Model.ScriptSide(say("THE SUMMARY"))
	h.Call(e, rpc.ThreadCompact, of(id))

	there := h.New(t, h.Config{Provider: "anthropic"})
	far := there.Editor()
	imported := h.Call(far, rpc.ThreadImport, archive(p, e, id))
	equal(t, "class and mode", []any{imported.Class, imported.Thread.Mode}, []any{rpc.ImportNew, rpc.ModeAsk})
	h.Call(far, rpc.StoreGC, rpc.Empty{})
	equal(t, "dialogue", dialogue(far, id), dialogue(e, id))
	equal(t, "branches", len(h.Call(far, rpc.ThreadBranches, of(id)).Branches), 2)
	equal(t, "the sub-agent", dialogue(far, childrenOf(far, id)[0].ID), []string{"help", "helped"})
	artifact := far.Entries(id, rpc.KindToolResult)[0].Result.ArtifactID
	h.Contains(t, h.Call(far, rpc.ArtifactRead, rpc.ArtifactReadParams{ThreadID: id, ArtifactID: artifact}).Text, "\n10000\n")
	far.Run(id, "go on", say("ok"))
	h.Contains(t, there.LastRequest().Text(), "THE SUMMARY", "delegate", "helped")
	h.Lacks(t, there.LastRequest().Text(), "counted")
}

func TestAnImportIsClassedAndNeverLosesEntries(t *testing.T) {
	p, e, id := open(t)
	far := h.New(t).Editor()
	talk(e, id, 1, 1)
	old := archive(p, e, id)
	talk(e, id, 2, 2)
	newer := archive(p, e, id)
	equal(t, "class", h.Call(e, rpc.ThreadImport, newer).Class, rpc.ImportIdentical)
	equal(t, "class", h.Call(far, rpc.ThreadImport, old).Class, rpc.ImportNew)
	equal(t, "class", h.Call(far, rpc.ThreadImport, newer).Class, rpc.ImportFastForward)
	h.Contains(t, h.Refused(far, rpc.ThreadImport, old, rpc.CodeNeedsConsent), "stale")

	talk(e, id, 3, 3)
	talk(far, id, 4, 4)
	diverged := archive(p, e, id)
	h.Contains(t, h.Refused(far, rpc.ThreadImport, diverged, rpc.CodeNeedsConsent), "diverged")
	equal(t, "after a refusal", dialogue(far, id), []string{"q1", "a1", "q2", "a2", "q4", "a4"})
	diverged.Force = true
	equal(t, "class", h.Call(far, rpc.ThreadImport, diverged).Class, rpc.ImportDiverged)
	equal(t, "after consent", dialogue(far, id), []string{"q1", "a1", "q2", "a2", "q3", "a3"})
	equal(t, "the other branch", h.Call(far, rpc.ThreadBranches, of(id)).Branches[1].Title, "q4")

	h.Call(e, rpc.ThreadDelete, of(id))
	equal(t, "class after a delete", h.Call(e, rpc.ThreadImport, old).Class, rpc.ImportNew)
	equal(t, "restored", dialogue(e, id), []string{"q1", "a1"})
}

func TestABadArchiveImportsNothing(t *testing.T) {
	p, e, id := open(t)
	talk(e, id, 1, 1)
	good := archive(p, e, id).Path
	whole, _ := os.ReadFile(good)
	p.Write("cut.zip", string(whole[:len(whole)/2]))
	replace := func(old, with string) rpc.ImportParams {
		return repack(t, good, func(_, content string) string { return strings.ReplaceAll(content, old, with) })
	}
	far := h.New(t).Editor()
	h.Refused(far, rpc.ThreadImport, rpc.ImportParams{Path: p.Path("cut.zip")}, rpc.CodeCorrupt)
	h.Refused(far, rpc.ThreadImport, replace(`"a1"`, `"a2"`), rpc.CodeCorrupt)
	h.Refused(far, rpc.ThreadImport, replace(`"format":1`, `"format":2`), rpc.CodeSchemaMismatch)
	h.Refused(far, rpc.ThreadImport, rpc.ImportParams{Path: p.Path("absent.zip")}, rpc.CodeInvalidParams)
	equal(t, "threads", len(h.Call(far, rpc.ThreadList, rpc.ThreadListParams{}).Threads), 0)
}

func TestAThreadImportedAfterItsDeletionHasItsHistoryOnce(t *testing.T) {
	p, e, id := open(t)
	talk(e, id, 1, 1)
	saved := archive(p, e, id)
	for range 2 {
		h.Call(e, rpc.ThreadDelete, of(id))
		h.Call(e, rpc.ThreadImport, saved)
		talk(e, id, 2, 2)
		equal(t, "questions", []int{strings.Count(p.LastRequest().Text(), "q1"), strings.Count(p.LastRequest().Text(), "q2")}, []int{1, 1})
	}
}

func TestExportsHoldNoPrivateOutputOfJobs(t *testing.T) {
	p, e, id := open(t, h.Config{Mode: rpc.ModeFull, Files: h.Files{".env": "COLOR=private-color\n"}})
	e.Run(id, "go", use("shell", h.Args{"command": "until [ -e go ]; do sleep 0.02; done; cat .env", "background": true}), say("started"))
	p.Write("go", "")
	h.Await(e, rpc.ThreadEntry, func(n rpc.EntryParams) bool { return n.Entry.Source == rpc.SourceJob })
	e.Run(id, "and?", use("job_output", h.Args{}), say("done"))
	h.Contains(t, p.LastRequest().Text(), "private-color")
	h.Lacks(t, h.Call(e, rpc.ThreadExport, rpc.ExportParams{ThreadID: id}).Text, "private-color")
}

func TestExportsHoldNoPrivateContentInADigest(t *testing.T) {
	p, e, id := openSmall(t, 12000, "")
	p.Model.ScriptSide(slices.Repeat([]fakemodel.Reply{say(" ")}, 50)...)
	p.Write("id_rsa", "private-key\n")
	p.Model.Script(h.Write(".env", "COLOR=private-color"), say("done"))
	e.Completed(h.Call(e, rpc.TurnStart, rpc.InputParams{ThreadID: id, Input: []rpc.Part{{Type: rpc.PartFile, Path: "id_rsa"}}}).TurnID)
	for len(compactions(e, id)) == 0 {
		e.Run(id, "more", say(filler("answer", 700)))
	}
	h.Contains(t, compactions(e, id)[0].Text, ".env")
	repack(t, archive(p, e, id).Path, func(_, content string) string { h.Lacks(t, content, "private-"); return content })
}
