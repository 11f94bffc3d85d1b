package approvals

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func fetch(url string) fakemodel.Reply { return fakemodel.Use("fetch", harness.Args{"url": url}) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestFetchIsApprovedPerHostRedirectsIncluded(t *testing.T) {
	_, e, thread := start(t, harness.Config{Mode: rpc.ModeAuto})
	var reached atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to, ok := map[string]string{"/old": "/new", "/away": other + "/there"}[r.URL.Path]; ok {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, "at "+r.URL.Path)
	})
	a, result := decide(e, thread, fetch(site+"/old"), always(rpc.ScopeThread, ""))
	harness.Contains(t, a.Why, strings.TrimPrefix(site, "http://"))
	harness.Contains(t, result.Text, "at /new")
	harness.Contains(t, e.Calls(thread, fetch(site+"/away"))[0].Text, "own approval", other+"/there")
	if refuse(e, thread, fetch(other+"/there")); reached.Load() {
		t.Error("the other host was reached")
	}
}

func TestFetchReturnsBoundedText(t *testing.T) {
	_, e, thread := start(t, harness.Config{Mode: rpc.ModeFull})
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			_, _ = io.WriteString(w, "<script>hidden()</script><h1>Caf\xe9</h1><a href=/next>On</a><pre>a\n  b</pre>")
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("line\n", 1000))
			}
		case "/binary":
			_, _ = io.WriteString(w, "\x89PNG\r\n\x1a\n\x00")
		case "/hops":
			if n := len(r.URL.RawQuery); n < 10 {
				http.Redirect(w, r, "/hops?"+strings.Repeat("x", n+1), http.StatusFound)
				return
			}
			_, _ = io.WriteString(w, strings.Repeat("x", 5<<20-3)+"END")
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	results := e.Calls(thread, fetch(site+"/page"), fetch(site+"/endless"), fetch(site+"/binary"), fetch(site+"/loop"), fetch(site+"/none"), fetch("file:///a"))
	for i, want := range []string{"# Café\n\n[On](" + site + "/next)\n\n```\na\n  b\n```", "limit of 5 MiB", "image/png, not text", "redirects more than", "404", "not a web address"} {
		harness.Contains(t, results[i].Text, want)
	}
	harness.Lacks(t, results[0].Text, "hidden")
	atTheLimits := e.Calls(thread, fetch(site+"/hops"))[0].Text
	harness.Contains(t, atTheLimits, "xEND")
	harness.Lacks(t, atTheLimits, "5 MiB")
	expectStatus(t, rpc.CallFailed, results[2:]...)
}
