// Command fakemodel serves the scripted model to test suites in other
// languages. It prints one URL, which serves both the model (as
// ANTHROPIC_BASE_URL, or with /v1 as OPENAI_BASE_URL) and the controls below.
// It exits when its standard input closes.
//
//	GET  /env?provider=anthropic  the variables that point agent-lsp here, as an object
//	POST /script                  [reply, ...]: see fakemodel.Reply
//	POST /script-side             [reply, ...]
//	POST /release                 {"gate": name}
//	POST /reset                   forgets requests and unused replies
//	GET  /requests?wait=n         [request, ...], once there are n: see fakemodel.Request
//	GET  /violations              [text, ...]
package main

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

func main() {
	s, err := fakemodel.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	post(s, "/script", func(replies []fakemodel.Reply) { s.Script(replies...) })
	post(s, "/script-side", func(replies []fakemodel.Reply) { s.ScriptSide(replies...) })
	post(s, "/release", func(body map[string]string) { s.Release(body["gate"]) })
	handle(s, "POST /reset", func(*http.Request) (any, error) { s.Reset(); return struct{}{}, nil })
	handle(s, "GET /violations", func(*http.Request) (any, error) { return s.Violations(), nil })
	handle(s, "GET /requests", func(r *http.Request) (_ any, err error) {
		if n, _ := strconv.Atoi(r.FormValue("wait")); n > 0 {
			_, err = s.Await(r.Context(), n)
		}
		return s.Requests(), err
	})
	handle(s, "GET /env", func(r *http.Request) (any, error) {
		env := map[string]string{}
		for _, pair := range s.Env(cmp.Or(r.FormValue("provider"), "anthropic")) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
		return env, nil
	})
	fmt.Println(s.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func handle(s *fakemodel.Server, pattern string, f func(*http.Request) (any, error)) {
	s.Mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		result, err := f(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, result)
	})
}

func post[T any](s *fakemodel.Server, path string, f func(T)) {
	handle(s, "POST "+path, func(r *http.Request) (any, error) {
		var body T
		err := json.UnmarshalRead(r.Body, &body, json.RejectUnknownMembers(true))
		if err == nil {
			f(body)
		}
		return struct{}{}, err
	})
}
