package tool

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

const maxDiff = 256 << 10

type writeArgs struct {
	Path    string `json:"path" jsonschema:"Relative to the workspace, or absolute."`
	Content string `json:"content" jsonschema:"The whole content of the file."`
}

func (writeArgs) title() string  { return "Write" }
func (a writeArgs) path() string { return a.Path }

func (s *Set) prepareWrite(ctx context.Context, c *Caller, args writeArgs) (*Action, error) {
	p, old, err := s.readForWrite(ctx, c, args.Path)
	if err != nil {
		return nil, err
	}
	data, done, sum := []byte(args.Content), "Created", kv.Hash{}
	if old.Exists {
		done, sum = "Replaced", kv.Sum(old.Data)
		if seen, ok := c.Seen(p.Rel); !ok && len(old.Data) > 0 {
			return nil, fmt.Errorf("%s exists and you have not read it; read it first, or use edit_file", p.Rel)
		} else if seen != sum && len(old.Data) > 0 {
			return nil, fmt.Errorf("%s has changed since you read it; read it again", p.Rel)
		}
		text, _ := workspace.Decode(old.Data)
		if !utf8.ValidString(text) && strings.ContainsRune(args.Content, utf8.RuneError) {
			return nil, fmt.Errorf("%s is not UTF-8, and writing back \uFFFD would lose the bytes it stands for; use edit_file", p.Rel)
		}
		data = workspace.Encode(workspace.WithLineEnd(args.Content, workspace.LineEnd(text)), old.Data)
	}
	summary := fmt.Sprintf("%s %s (%s).", done, p.Rel, plural(len(workspace.Lines(args.Content)), "line"))
	action, err := s.change(c, &Edit{Path: p, Old: old, New: data}, summary, true)
	if err == nil {
		action.Fingerprint = sum.String()
	}
	return action, err
}

func (s *Set) readForWrite(ctx context.Context, c *Caller, path string) (workspace.Path, workspace.File, error) {
	p, err := s.resolve(c, path)
	if err != nil {
		return p, workspace.File{}, err
	}
	old, err := s.ws.Read(ctx, c.Editor, p)
	if old.Mode.IsDir() || strings.HasSuffix(path, "/") {
		err = fmt.Errorf("%s names a folder; give the path of a file", p.Rel)
	}
	return p, old, err
}

// change makes the action that writes a file. knowsAll says whether the model
// will then know the whole of it.
func (s *Set) change(c *Caller, edit *Edit, summary string, knowsAll bool) (*Action, error) {
	if len(edit.New) > workspace.MaxFileSize {
		return nil, fmt.Errorf("%s would be %w", edit.Path.Rel, workspace.ErrTooLarge)
	}
	edit.Diff = Shorten(workspace.Diff(edit.Path.Rel, edit.Old.Data, edit.New), maxDiff)
	return &Action{
		Access: policy.Access{Kind: policy.Write, Paths: []workspace.Path{edit.Path}},
		Effect: Writes,
		Edit:   edit,
		Run: func(ctx context.Context, x Exec) (Result, error) {
			result := Result{Text: summary + aftermath(edit, x.Written), Seen: map[string]kv.Hash{}}
			if knowsAll {
				result.Seen[edit.Path.Rel] = kv.Sum(x.Written.Data)
			}
			result.Text += s.problemsAfterEdit(ctx, c, edit.Path) + s.instructions(c, edit.Path, result.Seen)
			return result, nil
		},
	}, nil
}

// aftermath says what became of an edit that went through an editor.
func aftermath(edit *Edit, written workspace.File) string {
	var text string
	if written.Unsaved {
		text = "\nThe file has unsaved text, so it was changed in the editor and is still unsaved: commands see the older content on disk."
	}
	if !bytes.Equal(written.Data, edit.New) {
		text += "\nThe editor then changed it further:\n" + Shorten(workspace.Diff(edit.Path.Rel, edit.New, written.Data), MaxText/4)
	}
	return text
}
