package server

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestLifecycle(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	w := startWire(p, p.Command("--stdio"))

	w.notify("textDocument/didClose", `{"textDocument":{"uri":"file:///x"}}`)
	w.expectError(w.call("thread/list", "{}"), -32002, "initialize first")
	w.send(frame("{"))
	w.expectError(w.answer(), -32700)
	w.expectError(w.call("initialize", `{"rootUri":7}`), -32602, "rootUri")
	w.expectError(w.call("initialize", `{"rootUri":"file:///no/such/folder"}`), -32602, "not a folder")
	w.expectError(w.call("initialize", `{"rootUri":"ssh://host/project"}`), -32602, "not a file URI")
	if p.Owner() != 0 {
		t.Error("an owner started before initialize succeeded")
	}

	harness.Contains(t, fmt.Sprint(w.initialize("").Result), "experimental:map[agent:map[version:1]]", "positionEncoding:utf-16", "change:2")
	w.expectError(w.initialize(""), -32600, "initialized already")
	w.expectServing()

	w.send(request(9, "shutdown", "null"))
	if got := string(w.read()); got != `{"jsonrpc":"2.0","id":9,"result":null}` {
		t.Errorf("shutdown answered %s", got)
	}
	w.expectError(w.call("thread/list", "{}"), -32600, "shut down")
	w.notify("exit", "null")
	if out := w.Exited(); out.Code != 0 || out.Stderr != "" {
		t.Errorf("ended with %+v", out)
	}
}

func TestExitWithoutShutdownFails(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	for _, w := range []*wire{startWire(p, p.Command()), connect(p)} {
		w.notify("exit", "null")
		if out := w.Exited(); out.Code != 1 {
			t.Errorf("ended with %+v", out)
		}
	}
}

func TestRequestsBeforeTheEndOfInputAreAnswered(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	w := startWire(p, p.Command())
	w.send(request(1, "initialize", "{}"), request(2, "thread/create", "{}"))
	w.Stdin.Close()
	if first, second := w.answer(), w.answer(); first.ID != 1.0 || second.Result["thread"] == nil {
		t.Errorf("answers: %+v, %+v", first, second)
	}
	if out := w.Exited(); out.Code != 0 {
		t.Errorf("ended with %+v", out)
	}
}

func TestPositionEncodingFollowsTheClientsPreference(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	for offered, want := range map[string]string{`["utf-8","utf-16"]`: "utf-8", `["ebcdic","utf-32"]`: "utf-32", `[]`: "utf-16"} {
		a := startWire(p, p.Command()).initialize(`"general":{"positionEncodings":` + offered + `}`)
		harness.Contains(t, fmt.Sprint(a.Result), "positionEncoding:"+want)
	}
}

func TestLuaEmptyTablesCountAsObjects(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	w := startWire(p, p.Command())
	w.initialize(`"window":[],"experimental":{"agent":[]}`)
	w.send(request(1, "thread/create", "[]"))
	harness.Contains(t, string(w.read())+string(w.read()), "thread/updated", `"result":{"thread"`)
}

func TestWorkspaceChoice(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: harness.Files{"repo/.git/HEAD": "", "repo/pkg/deep/x": "", "loose/x": "", "a b/é/x": ""}})
	link := filepath.Join(p.Dir("links"), "link")
	if err := os.Symlink(p.Path("loose"), link); err != nil {
		t.Fatal(err)
	}
	check := func(why, dir, params, want string) {
		t.Helper()
		cmd := p.Command()
		cmd.Dir = p.Path(dir)
		w := startWire(p, cmd)
		w.call("initialize", params)
		if got := w.call(string(rpc.WorkspaceStatus), "{}").Result["root"]; got != p.Path(want) {
			t.Errorf("%s: the root is %v, want %s", why, got, p.Path(want))
		}
	}
	rootURI := func(path string) string { return fmt.Sprintf(`{"rootUri":%q}`, p.URI(path)) }

	check("the repository's root", "repo/pkg/deep", `{"rootUri":null,"workspaceFolders":null}`, "repo")
	check("the working folder", "loose", `{}`, "loose")
	check("a link is followed", ".", rootURI(link), "loose")
	check("a declared root stands", ".", rootURI("repo/pkg"), "repo/pkg")
	check("the nearest store", "repo/pkg/deep", `{}`, "repo/pkg")
	check("the first folder beats rootUri", ".",
		fmt.Sprintf(`{"rootUri":%q,"workspaceFolders":[{"uri":%q,"name":""}]}`, p.URI("loose"), p.URI("a b/é")), "a b/é")

	p.Write("other/.git/HEAD", "")
	p.Write("third/.git/HEAD", "")
	outer := p.Editor()
	check("a store without threads claims no repository", "other", `{}`, "other")
	outer.Thread()
	check("one with threads does", "third", `{}`, ".")

	p.Write(filepath.Join(p.Home, "notes", "x"), "")
	check("the home folder can be a workspace", ".", rootURI(p.Home), p.Home)
	check("but it encloses nothing", filepath.Join(p.Home, "notes"), `{}`, filepath.Join(p.Home, "notes"))
}
