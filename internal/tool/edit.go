package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agent-lsp/agent-lsp/internal/tool/patch"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

const (
	maxEdits        = 100
	maxClosestLines = 40
)

type editArgs struct {
	Path       string        `json:"path" jsonschema:"Relative to the workspace, or absolute."`
	OldText    *string       `json:"old_text,omitzero" jsonschema:"The text to replace, as it is in the file."`
	NewText    *string       `json:"new_text,omitzero" jsonschema:"What replaces it. Empty deletes it."`
	ReplaceAll bool          `json:"replace_all,omitzero" jsonschema:"Replace every occurrence."`
	Edits      []replacement `json:"edits,omitzero" jsonschema:"Several replacements, made in order, in place of old_text and new_text."`
}

type replacement struct {
	Old string `json:"old_text"`
	New string `json:"new_text"`
	All bool   `json:"replace_all,omitzero"`
}

func (editArgs) title() string  { return "Edit" }
func (a editArgs) path() string { return a.Path }

func (a editArgs) replacements() ([]replacement, error) {
	single := a.OldText != nil && (*a.OldText != "" || len(a.Edits) == 0)
	switch {
	case single && a.NewText != nil:
		a.Edits = append([]replacement{{*a.OldText, *a.NewText, a.ReplaceAll}}, a.Edits...)
	case single || len(a.Edits) == 0:
		return nil, errors.New("give both old_text and new_text, or a list of edits")
	}
	if len(a.Edits) > maxEdits {
		return nil, fmt.Errorf("a call takes at most %d edits; split them over several", maxEdits)
	}
	return a.Edits, nil
}

func (s *Set) prepareEdit(ctx context.Context, c *Caller, args editArgs) (*Action, error) {
	edits, err := args.replacements()
	if err != nil {
		return nil, err
	}
	p, old, err := s.readForWrite(ctx, c, args.Path)
	if err != nil {
		return nil, err
	}
	if !old.Exists {
		return nil, fmt.Errorf("%w; to create it, use write_file", notFound(p))
	}
	if !workspace.Intact(old.Data) {
		return nil, fmt.Errorf("%s is binary or damaged text, which an edit could not keep intact; change it with a command", p.Rel)
	}
	text, _ := workspace.Decode(old.Data)
	text, summary, count, err := makeEdits(text, edits)
	if err != nil {
		return refusal(p, fmt.Errorf("%s: %w", p.Rel, err)), nil
	}
	seen, ok := c.Seen(p.Rel)
	edit := &Edit{Path: p, Old: old, New: workspace.Encode(text, old.Data)}
	action, err := s.change(c, edit, fmt.Sprintf("Edited %s: %s.", p.Rel, summary), ok && seen == kv.Sum(old.Data))
	if err == nil {
		// The rest of the file may change while the user decides, but replace_all must find no more than was shown.
		action.Fingerprint = fmt.Sprint(count)
	}
	return action, err
}

// makeEdits makes every edit or none, and counts the replacements.
func makeEdits(text string, edits []replacement) (result, summary string, count int, err error) {
	legacy := !utf8.ValidString(text)
	var done []string
	for i, e := range edits {
		outcome, err := patch.Apply(text, patch.Edit(e))
		if miss, ok := errors.AsType[*patch.Miss](err); ok {
			err = explain(miss, text, e)
		} else if err == nil && legacy && addsUnicode(e) {
			err = errors.New("the file is not UTF-8, so new_text must be ASCII; use an escape, or convert the file with a command first")
		}
		if err != nil && len(edits) > 1 {
			return "", "", 0, fmt.Errorf("nothing was changed, because of edit %d of %d: %w", i+1, len(edits), err)
		} else if err != nil {
			return "", "", 0, err
		}
		text, count = outcome.Text, count+outcome.Count
		done = append(done, summarise(outcome))
	}
	return text, strings.Join(done, "; "), count, nil
}

func addsUnicode(e replacement) bool {
	return strings.ContainsFunc(e.New, func(r rune) bool { return r >= utf8.RuneSelf && !strings.ContainsRune(e.Old, r) })
}

func summarise(o patch.Outcome) string {
	switch {
	case o.Count > 1:
		return fmt.Sprintf("%d replacements from line %d on", o.Count, o.Line)
	case o.Loose:
		return fmt.Sprintf("line %d (matched ignoring indentation, and indented like the file)", o.Line)
	}
	return fmt.Sprintf("line %d", o.Line)
}

func explain(miss *patch.Miss, text string, e replacement) error {
	var hint string
	if strings.ContainsRune(e.Old, utf8.RuneError) {
		hint = " (\uFFFD stands for bytes that are not UTF-8, so quote around it)"
	} else if len(e.New) > 20 && strings.Contains(text, e.New) && !strings.Contains(e.Old, e.New) {
		hint = " (new_text is, so the edit may have been made already)"
	}
	if miss.Lines == 0 {
		return fmt.Errorf("%w%s, nor anything like it; read the file again", miss, hint)
	}
	lines, _ := numbered(text, miss.Line, min(miss.Lines+1, maxClosestLines), MaxText/4)
	if strings.Contains(lines, "\u00a0") != strings.Contains(e.Old, "\u00a0") {
		hint += " (one of the two has no-break spaces, U+00A0)"
	}
	return fmt.Errorf("%w%s; the closest text is:\n%s", miss, hint, valid(lines))
}
