package model

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/config"
)

// ollamaURL turns any form of OLLAMA_HOST into the base of the /v1 route.
func ollamaURL(address string) string {
	if !strings.Contains(address, "://") {
		host, path, _ := strings.Cut(address, "/")
		name, port, err := net.SplitHostPort(host)
		if err != nil {
			name, port = strings.Trim(host, "[]"), "11434"
		}
		address = "http://" + net.JoinHostPort(cmp.Or(name, "127.0.0.1"), port) + "/" + path
	}
	return strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1") + "/v1"
}

type ollamaModel struct {
	Name   string `json:"name"`
	Window int    `json:"context_length"`
}

// askOllama calls Ollama's own API, and reports whether it answered.
func (e *endpoint) askOllama(ctx context.Context, limit time.Duration, path string, body []byte) ([]ollamaModel, bool) {
	key, err := e.key(ctx, "")
	if err != nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	res, err := e.send(ctx, method, "../api/"+path, key, body)
	if err != nil {
		return nil, false
	}
	defer func() { _ = res.Body.Close() }()
	var answer struct {
		Models []ollamaModel `json:"models"`
	}
	err = json.UnmarshalRead(io.LimitReader(res.Body, maxErrorBody), &answer)
	return answer.Models, err == nil && res.StatusCode == http.StatusOK
}

// ollamaWindow returns the window that Ollama really serves, or 0 if it does
// not say. Ollama cuts a longer prompt silently, and its /v1 route cannot ask
// for more. The figure exists only while the model is loaded.
func (c *Client) ollamaWindow(ctx context.Context) int {
	find := func() (window int, answered bool) {
		loaded, answered := c.askOllama(ctx, 5*time.Second, "ps", nil)
		for _, m := range loaded {
			if strings.EqualFold(m.Name, c.model) || strings.EqualFold(m.Name, c.model+":latest") {
				return cmp.Or(m.Window, 4096), true
			}
		}
		return 0, answered
	}
	window, answered := find()
	if answered && window == 0 {
		c.askOllama(ctx, c.stall, "generate", text(`{"model":`).quote(c.model).raw(`}`))
		window, _ = find()
	}
	return window
}

// ollamaModels lists the models that Ollama has, if any setting points to it.
func ollamaModels(ctx context.Context, cfg *config.Config) (ids []string) {
	p, _, _ := split(ollamaName + "/any")
	if p.address(cfg) == p.url && !strings.HasPrefix(cfg.Model, ollamaName+"/") {
		return nil
	}
	e, err := p.reach(cfg)
	if err != nil {
		return nil
	}
	models, _ := e.askOllama(ctx, time.Second, "tags", nil)
	for _, m := range models {
		ids = append(ids, ollamaName+"/"+strings.TrimSuffix(m.Name, ":latest"))
	}
	return ids
}
