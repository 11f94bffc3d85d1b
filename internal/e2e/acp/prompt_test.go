package acp

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func toolCalls(u sdk.SessionUpdate) *sdk.SessionUpdateToolCall   { return u.ToolCall }
func toolUpdates(u sdk.SessionUpdate) *sdk.SessionToolCallUpdate { return u.ToolCallUpdate }

func TestAPromptStreamsWordsThoughtsAndUsage(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	deltas := slices.Repeat([]string{"é "}, 500)
	e.Model.Script(fakemodel.Reply{Reasoning: "Hm.", Deltas: deltas, Usage: &fakemodel.Usage{Input: 70, Output: 30}})
	response := call(e, e.agent.Prompt, e.request("hello"))
	expect(t, "words", e.said(), strings.Join(deltas, ""))
	expect(t, "tokens", response.Usage.TotalTokens, 100)
	expect(t, "echoes of the prompt", len(e.heard()), 0)
	expect(t, "thought", last(e, func(u sdk.SessionUpdate) *sdk.SessionUpdateAgentThoughtChunk { return u.AgentThoughtChunk }).Content.Text.Text, "Hm.")
	expect(t, "context", last(e, func(u sdk.SessionUpdate) *sdk.SessionUsageUpdate { return u.UsageUpdate }).Used, 100)
}

func TestAnEditAsksWithItsDiffAndReportsItsLocation(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	want := strings.Replace(poem, "seven", "SEVEN", 1)
	e.choose("Allow")
	e.prompt("go", harness.Edit("poem.txt", "seven", "SEVEN"))
	e.Expect("poem.txt", want)

	started, asked := last(e, toolCalls), e.requests()[0].ToolCall
	expect(t, "call", asked.ToolCallId, started.ToolCallId)
	expect(t, "kind", started.Kind, sdk.ToolKindEdit)
	expect(t, "location", started.Locations[0].Path, e.Path("poem.txt"))
	diff := (*asked.Content.Ptr())[0].Diff
	expect(t, "diff", diff.Path+*diff.OldText+diff.NewText, e.Path("poem.txt")+poem+want)

	finished := last(e, toolUpdates)
	expect(t, "status", *finished.Status.Ptr(), sdk.ToolCallStatusCompleted)
	expect(t, "hunk", (*finished.Content.Ptr())[0].Diff.NewText, "four\nfive\nsix\nSEVEN\n")
	expect(t, "line", *(*finished.Locations.Ptr())[0].Line, 4)
}

func TestCommandsAreRejectedOrAlwaysAllowed(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	e.choose("Reject", "no such option", "Always allow")
	add := harness.Shell("mkdir -pv out")
	e.prompt("go", harness.Shell("rm poem.txt"), harness.Shell("rm poem.txt"), add, add)
	e.Expect("poem.txt", poem)
	expect(t, "requests", len(e.requests()), 3)
	expect(t, "kind", *e.requests()[0].ToolCall.Kind.Ptr(), sdk.ToolKindExecute)
	expect(t, "status", *last(e, toolUpdates).Status.Ptr(), sdk.ToolCallStatusCompleted)
}

func TestOutputCannotBreakOutOfItsCodeBlock(t *testing.T) {
	e := start(project(t, rpc.ModeFull))
	e.prompt("go", harness.Shell("echo '```'; echo '![x](y)'"))
	expect(t, "content", (*last(e, toolUpdates).Content.Ptr())[0].Content.Content.Text.Text, "````\n```\n![x](y)\n````")
}

func TestAnotherClientMayAnswerFirst(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	other := e.Editor()
	ended := e.begin("go", harness.Write("a.txt", "a"))
	e.Eventually("a permission request", func() bool { return len(e.requests()) == 1 })
	other.Approve(other.Approval())
	expect(t, "stop", <-ended, "end_turn")
	e.Expect("a.txt", "a")
}

func TestCancelStopsAStreamAndAnApproval(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	cancel := func(ended <-chan string, ready func() bool) {
		e.Eventually("the turn to get there", ready)
		if err := e.agent.Cancel(e.Context(), sdk.CancelNotification{SessionId: e.session}); err != nil {
			t.Fatal(err)
		}
		expect(t, "stop", <-ended, "cancelled")
	}
	cancel(e.begin("one", fakemodel.Reply{Text: "So far", Hold: "never"}), func() bool { return e.said() == "So far" })
	cancel(e.begin("two", harness.Write("a.txt", "a")), func() bool { return len(e.requests()) == 1 })
	expect(t, "words", e.prompt("three", fakemodel.Say("Here.")), "Here.")
	e.Expect("a.txt", harness.Absent)
}

func TestQuestionsTakeAChoiceOrTheNextPrompt(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	e.choose("pear")
	said := e.prompt("go",
		fakemodel.Use("ask_user", harness.Args{"question": "Which fruit?", "choices": []string{"apple", "pear"}}),
		fakemodel.Use("ask_user", harness.Args{"question": "How many?"}), fakemodel.Say("Thanks."))
	harness.Contains(t, said, "How many?")
	expect(t, "words", e.prompt("a dozen"), "Thanks.")
	for n, answer := range map[int]string{2: "pear", 3: "a dozen"} {
		messages := e.Request(n).Messages
		harness.Contains(t, messages[len(messages)-1].Text, answer)
	}
}

func TestTodosAreThePlanAndAnAcceptedPlanChangesTheMode(t *testing.T) {
	e := start(project(t, rpc.ModePlan))
	e.choose("Follow the plan in auto")
	e.prompt("go", fakemodel.Use("exit_plan", harness.Args{"plan": "Write it."}),
		fakemodel.Use("todo", harness.Args{"todos": []rpc.Todo{{Text: "Write", Status: rpc.TodoInProgress}}}))
	expect(t, "mode", last(e, func(u sdk.SessionUpdate) *sdk.SessionCurrentModeUpdate { return u.CurrentModeUpdate }).CurrentModeId, "auto")
	entry := last(e, func(u sdk.SessionUpdate) *sdk.SessionUpdatePlan { return u.Plan }).Entries[0]
	expect(t, "plan", entry.Content+" "+string(entry.Status), "Write in_progress")
}

func TestMentionsAndEmbeddedTextReachTheModel(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	embed := func(uri, text string) sdk.ContentBlock {
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: uri, Text: text}})
	}
	call(e, e.agent.Prompt, sdk.PromptRequest{SessionId: e.session, Prompt: []sdk.ContentBlock{
		sdk.TextBlock("compare"), sdk.ResourceLinkBlock("poem", string(e.URI("poem.txt"))+"#L2:3"),
		embed(string(e.URI("draft file.txt")), "not saved yet"), embed("zed:///rule", "be brief"),
	}})
	harness.Contains(t, e.LastRequest().Text(), "compare ", "three", "draft file.txt", "not saved yet", "be brief")
	harness.Lacks(t, e.LastRequest().Text(), "seven")

	_, err := e.agent.Prompt(e.Context(), sdk.PromptRequest{SessionId: e.session, Prompt: []sdk.ContentBlock{sdk.AudioBlock("AAAA", "audio/wav")}})
	harness.Contains(t, fmt.Sprint(err), "-32602", "audio")
}

func TestAFailureSaysWhatToSet(t *testing.T) {
	t.Parallel()
	e := start(harness.New(t, harness.Config{Provider: "none"}))
	harness.Contains(t, <-e.begin("go"), "ANTHROPIC_API_KEY")
}

func TestBadLinesAreAnsweredAndTheConnectionGoesOn(t *testing.T) {
	p := project(t, rpc.ModeAsk)
	process := p.Start(p.Command("acp"))
	replies := bufio.NewReader(process)
	exchange := func(line string, want ...string) {
		t.Helper()
		_, _ = fmt.Fprint(process, line+"\r\n")
		reply, _ := replies.ReadString('\n')
		harness.Contains(t, reply, want...)
	}
	exchange("\n{not json", "-32700")
	exchange(`{"jsonrpc":"2.0","id":8,"method":"session/new","params":{"cwd":"here","mcpServers":[]}}`, "-32602", "absolute")
	exchange(`{"jsonrpc":"2.0","id":9,"method":"session/prompt","params":{"sessionId":"x","prompt":[]}}`, "-32002", "load or resume")
	exchange(`{"jsonrpc":"2.0","id":10,"method":"initialize","params":{"protocolVersion":1}}`, `"loadSession":true`)
}
