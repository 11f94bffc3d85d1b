package agent

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/guide"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxInputParts = 100
	maxInputText  = 16 << 20
)

func invalid(format string, args ...any) error {
	return rpc.Errorf(rpc.CodeInvalidParams, format, args...)
}

// readInput turns a client's parts into a message. Files are read now, so that
// the journal holds what the model saw.
func (a *Agent) readInput(ctx context.Context, c Client, cfg *config.Config, id rpc.ThreadID, parts []rpc.Part) (in thread.Input, err error) {
	if len(parts) > maxInputParts {
		return in, rpc.Errorf(rpc.CodeTooLarge, "a message holds at most %d parts; attach fewer files", maxInputParts)
	}
	in.Source = rpc.SourceUser
	var typed, attached []string
	caller := &tool.Caller{Config: cfg, Editor: c.Editor, Seen: a.seenBy(id)}
	for i, part := range parts {
		if part.Type == rpc.PartText {
			typed = append(typed, part.Text)
			continue
		}
		text, err := a.readPart(ctx, caller, part, &in.Record)
		if err != nil && rpc.CodeOf(err) == "" {
			err = invalid("part %d of the input: %w", i+1, err)
		}
		if err != nil {
			return in, err
		}
		attached = append(attached, text)
	}
	in.Text = strings.Join(typed, "\n")
	in.Attached = len(strings.TrimSpace(strings.Join(attached, "\n\n")))
	words, expanded, err := guide.Expand(a.ws, cfg, in.Text)
	if err != nil {
		return in, err
	} else if !expanded {
		words = in.Text
	}
	if prompt := strings.TrimSpace(strings.Join(append(attached, words), "\n\n")); expanded || len(attached) > 0 {
		in.Prompt = prompt
	} else if prompt == "" {
		return in, invalid("the input is empty; give some text, a file or an image")
	}
	if max(len(in.Text), len(in.Prompt)) > maxInputText {
		return in, rpc.Errorf(rpc.CodeTooLarge, "a message holds at most %d MiB of text; put the rest in a file and name it", maxInputText>>20)
	}
	return in, nil
}

// seenBy tells what a thread's context holds, which it reads only when first
// asked. If that fails, the model is merely told something twice.
func (a *Agent) seenBy(id rpc.ThreadID) func(string) (kv.Hash, bool) {
	current := sync.OnceValue(func() *window.Window {
		w := window.New(a.opts.DB.Blob)
		if s, err := a.journal.Get(id); err == nil {
			_ = w.Sync(a.journal, s)
		}
		return w
	})
	return func(path string) (kv.Hash, bool) { return current().Seen(path) }
}

// readPart adds an attachment to an entry, and returns the text that the model gets for it.
func (a *Agent) readPart(ctx context.Context, caller *tool.Caller, part rpc.Part, entry *thread.Record) (string, error) {
	switch {
	case part.Type == rpc.PartImage && part.Path == "":
		image, err := a.readImage(part)
		if err == nil {
			entry.Attachments = append(entry.Attachments, attach(entry, image))
		}
		return "", err
	case part.Type != rpc.PartImage && part.Type != rpc.PartFile && part.Type != rpc.PartSelection:
		return "", fmt.Errorf("its type is %.40q; give text, file, selection or image", part.Type)
	}
	result, err := a.tools.Attach(ctx, caller, part)
	if err != nil {
		return "", err
	}
	for _, image := range result.Images {
		stored := attach(entry, image)
		stored.Path = part.Path
		entry.Attachments = append(entry.Attachments, stored)
	}
	if len(result.Images) == 0 {
		entry.Attachments = append(entry.Attachments, rpc.Part{Type: part.Type, Path: part.Path, StartLine: part.StartLine, EndLine: part.EndLine})
	}
	if entry.Seen == nil {
		entry.Seen = map[string]kv.Hash{}
	}
	maps.Copy(entry.Seen, result.Seen)
	return result.Text, nil
}

func (a *Agent) readImage(part rpc.Part) (model.Image, error) {
	var data []byte
	var err error
	switch {
	case part.Data != "":
		data, err = base64.StdEncoding.DecodeString(part.Data)
	case part.Hash != "":
		data, err = a.content(part.Hash)
	default:
		err = errors.New("an image needs data, hash or path")
	}
	if err != nil {
		return model.Image{}, err
	}
	return model.CheckImage(data)
}

// attach stores an image with an entry.
func attach(entry *thread.Record, image model.Image) rpc.Part {
	entry.Blobs = append(entry.Blobs, image.Data)
	return rpc.Part{Type: rpc.PartImage, MimeType: image.MimeType, Hash: kv.Sum(image.Data).String()}
}
