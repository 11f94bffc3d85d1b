package acp

import (
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// The updates that come by the thousand have types of their own. The SDK
// encodes each level of a union three times over, which would dominate the
// loading of a long thread.
type (
	chunk struct {
		Update  string    `json:"sessionUpdate"`
		Content textBlock `json:"content"`
	}
	textBlock struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	toolCall struct {
		Update    string             `json:"sessionUpdate"`
		ID        rpc.CallID         `json:"toolCallId"`
		Title     string             `json:"title,omitzero"`
		Kind      sdk.ToolKind       `json:"kind,omitzero"`
		Status    sdk.ToolCallStatus `json:"status"`
		Locations []location         `json:"locations,omitzero"`
		Content   []content          `json:"content,omitzero"`
		RawInput  jsontext.Value     `json:"rawInput,omitzero"`
	}
	location struct {
		Path string `json:"path"`
		Line int    `json:"line,omitzero"`
	}
	// A content is a text or a diff.
	content struct {
		Type    string     `json:"type"`
		Text    *textBlock `json:"content,omitzero"`
		Path    string     `json:"path,omitzero"`
		OldText *string    `json:"oldText,omitzero"`
		NewText *string    `json:"newText,omitzero"`
	}
)

// forSDK converts content for a request, which the SDK sends.
func forSDK(all []content) []sdk.ToolCallContent {
	converted := make([]sdk.ToolCallContent, len(all))
	for i, c := range all {
		if c.Text != nil {
			converted[i] = sdk.ToolContent(sdk.TextBlock(c.Text.Text))
		} else {
			converted[i].Diff = &sdk.ToolCallContentDiff{Type: c.Type, Path: c.Path, OldText: c.OldText, NewText: *c.NewText}
		}
	}
	return converted
}

func markdown(text string) []content {
	if text == "" {
		return nil
	}
	return []content{{Type: "content", Text: &textBlock{"text", text}}}
}

// literal shows text as it is, in a client that draws Markdown.
func literal(text string) []content {
	if text == "" {
		return nil
	}
	return markdown(fenced(text))
}

func fenced(text string) string {
	fence := backticks(text, 3)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

// code quotes a name or a sentence within a line of Markdown.
func code(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < ' ' }), " ")
	quote := backticks(text, 1)
	if len(quote) > 1 {
		text = " " + text + " "
	}
	return quote + text + quote
}

// backticks returns a run that is longer than any in text.
func backticks(text string, least int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// hunks turns a unified diff into the old and new text of each hunk. It also returns the first hunk's line.
func hunks(path, diff string, created bool) (all []content, firstLine int) {
	for _, hunk := range strings.Split("\n"+diff, "\n@@ -")[1:] {
		header, body, _ := strings.Cut(hunk, "\n")
		if _, after, _ := strings.Cut(header, "+"); firstLine == 0 {
			firstLine, _ = strconv.Atoi(after[:max(0, strings.IndexAny(after, ", "))])
		}
		shown := content{Type: "diff", Path: path, NewText: new(side(body, '+'))}
		if !created {
			shown.OldText = new(side(body, '-'))
		}
		all = append(all, shown)
	}
	return all, firstLine
}

// side returns a hunk's context with the lines that bear this mark.
func side(body string, mark byte) string {
	var text []byte
	kept := false
	for line := range strings.SplitSeq(body, "\n") {
		switch {
		case line == "":
		case line[0] == '\\' && kept: // No newline at end of file.
			text = text[:len(text)-1]
		case line[0] == ' ' || line[0] == mark:
			text = append(append(text, line[1:]...), '\n')
			kept = true
			continue
		}
		kept = false
	}
	return string(text)
}
