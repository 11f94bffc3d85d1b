package providers

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestWithNoKeyATurnSaysWhatToSet(t *testing.T) {
	t.Parallel()
	s := open(t, "none", "")
	harness.Contains(t, s.fails(rpc.FailProvider), "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AGENT_LSP_MODEL")
	s.connect(append(s.Model.Env("gemini"), "GEMINI_API_KEY=")...)
	harness.Contains(t, s.fails(rpc.FailProvider), "set GEMINI_API_KEY", "api_key_command")
}

func TestAKeyAloneChoosesItsVendorsDefault(t *testing.T) {
	t.Parallel()
	s := open(t, "none", "")
	for provider, family := range map[string]string{"anthropic": "claude-", "openai": "gpt-", "gemini": "gemini-", "openrouter": "anthropic/claude-"} {
		s.connect(append(s.Model.Env(provider), "AGENT_LSP_MODEL=")...)
		cost := s.Completed(s.start(done)).Usage.Cost
		list := harness.Call(s.Editor, rpc.ModelList, rpc.Empty{})
		if first := list.Models[0]; first.ID != list.Default || !first.Available || first.Window < 200_000 || first.OutputPrice == 0 || cost == 0 {
			t.Errorf("%s: the list starts with %+v, and a turn cost %v", provider, first, cost)
		}
		equal(t, "model", provider+"/"+s.LastRequest().Model, list.Default)
		harness.Contains(t, list.Default, provider+"/"+family)
		equal(t, "another's model is available", slices.ContainsFunc(list.Models, func(m rpc.Model) bool {
			return m.Available && !strings.HasPrefix(m.ID, provider+"/")
		}), false)
	}
}

func TestOllamasModelsAreListed(t *testing.T) {
	t.Parallel()
	s := open(t, "ollama", "", "AGENT_LSP_MODEL=")
	equal(t, "first", harness.Call(s.Editor, rpc.ModelList, rpc.Empty{}).Models[0].ID, "ollama/scripted")
}

func TestATurnUsesItsClientsEnvironmentAndNeverTheOwners(t *testing.T) {
	t.Parallel()
	s := open(t, "none", "")
	s.Stop()
	s.connect(slices.Concat(s.Model.Env("anthropic"), s.Model.Env("openai"),
		[]string{"OPENAI_ORG_ID=owners", "OPENAI_CUSTOM_HEADERS=X-Team: owners", "ANTHROPIC_CUSTOM_HEADERS=X-Team: owners"})...)
	s.run(done)
	equal(t, "organisation", s.LastRequest().Header.Get("OpenAI-Organization"), "owners")
	for _, env := range [][]string{
		append(s.Model.Env("anthropic"), "ANTHROPIC_API_KEY=", "ANTHROPIC_AUTH_TOKEN=clients-own"),
		append(s.Model.Env("openai"), "OPENAI_API_KEY=clients-own\n"),
	} {
		s.connect(env...)
		s.run(done)
		equal(t, "key", s.LastRequest().Header.Get("Authorization"), "Bearer clients-own")
		harness.Lacks(t, fmt.Sprint(s.LastRequest().Header), "owners", "dummy")
	}
}

func TestAKeyGoesOnlyToItsOwnAddress(t *testing.T) {
	t.Parallel()
	s := open(t, chat, "")
	s.Settings(fmt.Sprintf("[providers.openai-compatible]\nbase_url = '%s/v1'", s.Model.URL))
	s.run(done)
	equal(t, "key at another address", s.LastRequest().Header.Get("Authorization"), "")

	redirect := httptest.NewServer(http.RedirectHandler(s.Model.URL+"/v1/messages", http.StatusTemporaryRedirect))
	defer redirect.Close()
	s.connect(append(s.Model.Env("anthropic"), "ANTHROPIC_BASE_URL="+redirect.URL)...)
	harness.Contains(t, s.fails(rpc.FailProvider), "307", "address")
	equal(t, "requests", s.requests(), 1)
}

func TestAnEchoedKeyIsNeitherShownNorLogged(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		key := "dummy-" + s.provider + "-key"
		message := s.fails(rpc.FailProvider, reply{Status: 401, Error: "Incorrect API key: " + key})
		harness.Contains(t, message, "Incorrect API key", "_API_KEY")
		harness.Lacks(t, message+s.Log(), key)
		equal(t, "requests", s.requests(), 1)
	})
}

func TestKeyCommandRunsOnceAndAgainWhenItsKeyIsRefused(t *testing.T) {
	t.Parallel()
	s := open(t, "anthropic", "auto_title = false\n[providers.anthropic]\napi_key_command = 'printf x >>runs; echo secret-$(cat runs); echo notes'")
	s.run(done)
	s.run(reply{Status: 401}, done)
	for i, want := range []string{"secret-x", "secret-x", "secret-xx"} {
		equal(t, "key", s.Request(i+1).Header.Get("Authorization"), "Bearer "+want)
	}
	s.Settings("[providers.anthropic]\napi_key_command = 'echo secret-out; echo secret-err >&2; exit 3'")
	message := s.fails(rpc.FailProvider)
	harness.Contains(t, message, "api_key_command", "exit status 3")
	harness.Lacks(t, message+s.Log(), "secret-")
}

func TestTheClientsProxyIsUsed(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		// The fake serves a proxy's requests as its own. The name is reserved, and only a proxy can reach it.
		s.connect("http_proxy="+s.Model.URL, "ANTHROPIC_BASE_URL=http://model.invalid", "OPENAI_BASE_URL=http://model.invalid/v1")
		s.run(done)
		equal(t, "answer", s.said(rpc.KindAssistant), "done")
	})
}
