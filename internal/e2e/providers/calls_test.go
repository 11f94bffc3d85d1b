package providers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// rawCalls reads a.txt and b.txt. tag gives the members that number and name call i.
func rawCalls(provider, finish string, tag func(i int) (index, id string)) reply {
	var events []string
	for i, path := range []string{"a.txt", "b.txt"} {
		index, id := tag(i)
		args := fmt.Sprintf("%q", `{"path":"`+path+`"}`)
		switch provider {
		case "anthropic":
			events = append(events, `{"type":"content_block_start",`+index+`"content_block":{"type":"tool_use","id":"`+id+`","name":"read_file","input":{}}}`,
				`{"type":"content_block_delta",`+index+`"delta":{"type":"input_json_delta","partial_json":`+args+`}}`)
		case "openai":
			item := strings.Replace(index, "index", "output_index", 1) + `"item":{"type":"function_call","call_id":"` + id + `","name":"read_file","arguments":`
			events = append(events, `{"type":"response.output_item.added",`+item+`""}}`, `{"type":"response.output_item.done",`+item+args+`}}`)
		default:
			events = append(events, `{"choices":[{"delta":{"tool_calls":[{`+index+`"id":"`+id+`","function":{"name":"read_file","arguments":`+args+`}}]}}]}`)
		}
	}
	return raw(append(events, map[string]string{
		"anthropic": `{"type":"message_delta","delta":{"stop_reason":"` + finish + `"}}`,
		"openai":    `{"type":"response.completed"}`,
		chat:        `{"choices":[{"delta":{},"finish_reason":"` + finish + `"}]}`,
	}[provider])...)
}

func raw(events ...string) reply {
	return reply{Raw: "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}
}

func TestCallsRunWhateverTheirIndexesIDsAndStopReason(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		for name, tag := range map[string]func(int) (string, string){
			"one index":   func(i int) (string, string) { return `"index":0,`, fmt.Sprint("a", i) },
			"no index":    func(i int) (string, string) { return "", fmt.Sprint("b", i) },
			"empty ids":   func(int) (string, string) { return "", "" },
			"one id":      func(i int) (string, string) { return fmt.Sprintf(`"index":%d,`, i), "same" },
			"invalid ids": func(i int) (string, string) { return "", fmt.Sprint("functions.read_file:", i) },
		} {
			calls := rawCalls(s.provider, "stop", tag)
			results := s.Results(s.run(calls, calls, done))
			if len(results) != 4 {
				t.Fatalf("%s: %d results", name, len(results))
			}
			ids := map[rpc.CallID]bool{}
			for _, r := range results {
				ids[r.Result.CallID] = true
			}
			equal(t, name+": distinct ids in the journal", len(ids), 4)
			sent := s.LastRequest().Messages
			harness.Contains(t, sent[len(sent)-2].Text, "alpha")
			harness.Contains(t, sent[len(sent)-1].Text, "beta")
		}
	})
}

func TestToolCallsLabelWithNoCallsEndsTheTurn(t *testing.T) {
	t.Parallel()
	s := open(t, chat, "")
	s.run(raw(`{"choices":[{"delta":{"content":"all done","tool_calls":[]},"finish_reason":"tool_calls"}]}`, "[DONE]"))
	equal(t, "answer", s.said(rpc.KindAssistant), "all done")
	equal(t, "requests", s.requests(), 1)
}

func TestACallWrittenAsTextNeverRuns(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		call := `{"name": "shell", "arguments": {"command": "touch marker"}}`
		s.run(fakemodel.Say("A call looks like <tool_call>" + call + "</tool_call>"))
		equal(t, "warnings for a quotation", s.said(rpc.KindWarning), "")
		for _, text := range []string{call, "<tool_call>\n" + call + "\n</tool_call>", "```json\n" + call + "\n```"} {
			s.run(fakemodel.Say(text))
		}
		equal(t, "warnings", strings.Count(s.said(rpc.KindWarning), "--tool-call-parser"), 3)
		s.Expect("marker", harness.Absent)
	})
}

func TestHalfACallIsNeitherRunNorSentBack(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		half := harness.Shell("touch marker; echo " + strings.Repeat("x", 40))
		cut, long := half, harness.Together(harness.Read("a.txt"), half)
		cut.Cut, long.Truncated = true, true
		equal(t, "results after a cut stream", len(s.Results(s.run(cut, done))), 0)
		equal(t, "retries", len(harness.All(s.Editor, rpc.TurnRetrying)), 1)
		equal(t, "results at the length limit", len(s.Results(s.run(long, done))), 1)
		harness.Lacks(t, string(s.LastRequest().Body), "touch marker")
		s.Expect("marker", harness.Absent)
	})
}

func TestMistakesOfTheModelDoNotPoisonTheThread(t *testing.T) {
	each(t, wires, "", func(t *testing.T, s *session) {
		mistakes := harness.Together(fakemodel.Use("read_file", `{"path": a.txt}`), fakemodel.Use("no such.tool", "[1]"))
		mistakes.Text = "\n\n"
		for _, result := range s.Results(s.run(mistakes, reply{})) {
			equal(t, "status", result.Result.Status, rpc.CallFailed)
		}
		s.run(done)
		equal(t, "requests", s.requests(), 3)
	})
}

func TestALongLinePassesAndAnOversizedOneFailsAlone(t *testing.T) {
	each(t, []string{"anthropic", "openai", "ollama"}, "", func(t *testing.T, s *session) {
		harness.Contains(t, s.fails(rpc.FailProvider, raw(strings.Repeat("x", 33<<20))), "32 MiB")
		text := strings.Repeat("x", 10<<20)
		s.run(fakemodel.Say(text))
		equal(t, "stored", s.said(rpc.KindAssistant) == text, true)
	})
}
