package fakemodel

import (
	"net/http"
	"strings"
	"testing"
)

// Other tests count on the absence of violations, so each rule has to be seen to fire.
func TestRequestsThatVendorsRefuseAreViolations(t *testing.T) {
	const (
		user       = `{"role":"user","content":"hi"}`
		use        = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]}`
		result     = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}`
		chatCall   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		chatResult = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	)
	list := func(name string, items ...string) string { return `"` + name + `":[` + strings.Join(items, ",") + "]" }
	for _, tc := range []struct{ path, body, want string }{
		{"/v1/messages", list("messages", user, use, result), ""},
		{"/v1/messages", list("messages", user, use, user), "without results"},
		{"/v1/messages", list("messages", user, result), "no call"},
		{"/v1/messages", list("messages", user, use, result, use, result), "unique"},
		{"/v1/messages", list("messages", `{"role":"user","content":" "}`), "non-whitespace"},
		{"/v1/messages", list("messages", user, `{"role":"assistant","content":[{"type":"thinking","thinking":"x","signature":"y"}]}`, user), "signature"},
		{"/v1/messages", list("messages", user) + "," + list("tools", `{"name":"a.b","input_schema":{"type":"object"}}`), "names must"},
		{"/v1/responses", list("input", user, `{"type":"function_call","call_id":"a","name":"f"}`, user), "without results"},
		{"/v1/responses", list("input", user, `{"type":"reasoning","encrypted_content":"y"}`, user), "signature"},
		{"/v1/chat/completions", list("messages", user, chatCall, chatResult), ""},
		{"/v1/chat/completions", list("messages", user, chatCall, chatResult, chatResult), "no call"},
		{"/gemini/v1/chat/completions", list("messages", user, chatCall, chatResult), "thought_signature"},
	} {
		s, err := Start()
		if err != nil {
			t.Fatal(err)
		}
		req, _ := http.NewRequest(http.MethodPost, s.URL+tc.path, strings.NewReader(`{"max_tokens":100,`+tc.body+"}"))
		req.Header.Set("Anthropic-Version", "any")
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		res.Body.Close()
		s.Close()
		got := strings.Join(s.Violations(), "\n")
		if (res.StatusCode == http.StatusOK) != (tc.want == "") || (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
			t.Errorf("%s %s: status %d, violations %q, want %q", tc.path, tc.body, res.StatusCode, got, tc.want)
		}
	}
}
