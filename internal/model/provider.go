package model

import (
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// provider says where a vendor is reached, and how.
type provider struct {
	name    string
	wire    wire
	url     string
	urlVar  string
	keyVars []string
	// local providers may need no key, and may take long over a prompt.
	local        bool
	window       int // For a model that is not in the catalogue.
	model, small string
}

const (
	anthropicName  = "anthropic"
	openAIName     = "openai"
	geminiName     = "gemini"
	openRouterName = "openrouter"
	ollamaName     = "ollama"
	compatibleName = "openai-compatible"
)

// providers is in the order in which keys choose a default.
var providers = []*provider{
	{name: anthropicName, wire: messagesWire{}, url: "https://api.anthropic.com", urlVar: "ANTHROPIC_BASE_URL",
		keyVars: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, window: 200_000, model: "claude-sonnet-5-5", small: "claude-haiku-5-5"},
	{name: openAIName, wire: responsesWire{}, url: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL",
		keyVars: []string{"OPENAI_API_KEY"}, window: 200_000, model: "gpt-6.2-sol", small: "gpt-6-luna"},
	{name: geminiName, wire: chatWire{}, url: "https://generativelanguage.googleapis.com/v1beta/openai", urlVar: "GEMINI_BASE_URL",
		keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, window: 1 << 20, model: "gemini-3.8-flash", small: "gemini-3.5-flash-lite"},
	{name: openRouterName, wire: chatWire{}, url: "https://openrouter.ai/api/v1", urlVar: "OPENROUTER_BASE_URL",
		keyVars: []string{"OPENROUTER_API_KEY"}, window: 128_000, model: "anthropic/claude-sonnet-5.5", small: "anthropic/claude-haiku-5.5"},
	{name: ollamaName, wire: chatWire{}, url: "http://127.0.0.1:11434", urlVar: "OLLAMA_HOST",
		keyVars: []string{"OLLAMA_API_KEY"}, local: true, window: 32_768},
	{name: compatibleName, wire: chatWire{}, urlVar: "OPENAI_BASE_URL",
		keyVars: []string{"OPENAI_API_KEY"}, local: true, window: 128_000},
}

func split(id string) (p *provider, name string, err error) {
	prefix, name, _ := strings.Cut(id, "/")
	if i := slices.IndexFunc(providers, func(p *provider) bool { return p.name == prefix }); i >= 0 && name != "" {
		return providers[i], name, nil
	}
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	return nil, "", rpc.Errorf(rpc.CodeInvalidParams, "model %q must be written provider/model; the providers are %s", id, strings.Join(names, ", "))
}

// Validate checks that id has the form provider/model and names a known provider.
func Validate(id string) error {
	_, _, err := split(id)
	return err
}

// Choose returns the configured model, else the default of the first provider
// that has a key, else "".
func Choose(cfg *config.Config) string {
	if cfg.Model != "" {
		return cfg.Model
	}
	for _, p := range providers {
		if p.model != "" && p.hasKey(cfg) {
			return p.name + "/" + p.model
		}
	}
	return ""
}

// Small returns the model that writes titles for a thread on model id, or "" if none should.
func Small(cfg *config.Config, id string) string {
	switch p, _, err := split(id); {
	case err != nil || !cfg.AutoTitle:
		return ""
	case cfg.SmallModel != "":
		return cfg.SmallModel
	case p.name == ollamaName:
		return "" // A title would wait in line with the turn, and evict its prompt from the cache.
	case p.small == "" || p.address(cfg) != p.url:
		return id // A gateway need not serve the vendor's other models.
	default:
		return p.name + "/" + p.small
	}
}
