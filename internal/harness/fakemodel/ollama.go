package fakemodel

import (
	"cmp"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
)

// routeOllama serves what tells a client the window. As in Ollama, /api/ps
// lists only loaded models, and an empty /api/generate loads one.
func (s *Server) routeOllama(mux *http.ServeMux) {
	var loaded sync.Map
	mux.HandleFunc("POST /ollama/api/generate", func(out http.ResponseWriter, in *http.Request) {
		var body struct {
			Model string `json:"model"`
		}
		_ = json.UnmarshalRead(in.Body, &body)
		loaded.Store(body.Model+":latest", true)
		_, _ = out.Write(encode(object{"model": body.Model, "done": true, "done_reason": "load"}))
	})
	mux.HandleFunc("GET /ollama/api/ps", func(out http.ResponseWriter, _ *http.Request) {
		var window int
		s.locked(func() { window = cmp.Or(s.window, 128<<10) })
		models := []object{}
		for name := range loaded.Range {
			models = append(models, object{"name": name, "model": name, "context_length": window})
		}
		_, _ = out.Write(encode(object{"models": models}))
	})
	mux.HandleFunc("GET /ollama/api/tags", func(out http.ResponseWriter, _ *http.Request) {
		_, _ = out.Write(encode(object{"models": []object{{"name": "scripted:latest", "model": "scripted:latest"}}}))
	})
}
