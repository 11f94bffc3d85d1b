package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

const (
	pageLines = 2000
	maxLine   = 2000 // Bytes of one line, unless it is asked for alone.
	noteRoom  = 1024 // Bytes of a result that are kept free for what is said around a page.
)

type readArgs struct {
	Path   string `json:"path" jsonschema:"Relative to the workspace, or absolute."`
	Offset int    `json:"offset,omitzero" jsonschema:"The first line to read, counted from 1."`
	Limit  int    `json:"limit,omitzero" jsonschema:"How many lines to read. The default is 2000."`
}

func (readArgs) title() string  { return "Read" }
func (a readArgs) path() string { return a.Path }

func (s *Set) prepareRead(_ context.Context, c *Caller, args readArgs) (*Action, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return nil, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	p, err := s.resolve(c, args.Path)
	if err != nil {
		return nil, err
	}
	return reading(p, func(ctx context.Context) (Result, error) {
		result, err := s.read(ctx, c, p, args.Offset, args.Limit)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = fmt.Errorf("%w; read parts of it with a command", err)
		} else if errors.Is(err, errMissing) {
			err = fmt.Errorf("%w; find files with glob", err)
		}
		return result, err
	}), nil
}

// read returns a page of a file or folder, or an image. Zero is the default offset or limit.
// Its errors give no advice that only the model can follow, since the user's attachments come here too.
func (s *Set) read(ctx context.Context, c *Caller, p workspace.Path, offset, limit int) (Result, error) {
	offset, limit = max(offset, 1), cmp.Or(limit, pageLines)
	file, err := s.ws.Read(ctx, c.Editor, p)
	switch {
	case file.Mode.IsDir():
		return readFolder(p, offset, limit, c.room())
	case err != nil:
		return Result{}, err
	case !file.Exists:
		return Result{}, notFound(p)
	}
	result := Result{Seen: map[string]kv.Hash{p.Rel: kv.Sum(file.Data)}}
	text, isText := workspace.Decode(file.Data)
	if !isText {
		return readImage(result, p, file.Data)
	}
	instructions := s.instructions(c, p, result.Seen)
	result.Text, err = page(text, offset, limit, c.room()-len(instructions))
	if err != nil {
		return Result{}, fmt.Errorf("%s %w", p.Rel, err)
	}
	if file.Unsaved {
		result.Text += "\n[This is unsaved text from the editor. Commands see the older content on disk.]"
	}
	if !utf8.ValidString(text) {
		result.Text += "\n[The file is not UTF-8: \uFFFD stands for bytes that cannot be shown. Edits keep them if old_text leaves them out.]"
	}
	result.Text += instructions
	return result, nil
}

func readImage(result Result, p workspace.Path, data []byte) (Result, error) {
	kind := http.DetectContentType(data)
	if !strings.HasPrefix(kind, "image/") {
		result.Text = fmt.Sprintf("%s is a binary file (%s, %s), which cannot be shown. A command may be able to read it.", p.Rel, kind, plural(len(data), "byte"))
		return result, nil
	}
	image, err := model.CheckImage(data)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", p.Rel, err)
	}
	result.Text, result.Images = "The image "+p.Rel, []model.Image{image}
	return result, nil
}

func readFolder(p workspace.Path, offset, limit, room int) (Result, error) {
	entries, err := os.ReadDir(p.Abs)
	if err != nil || len(entries) == 0 {
		return Result{Text: p.Rel + " is an empty folder."}, err
	}
	var names strings.Builder
	for _, entry := range entries {
		if names.WriteString(showPath(entry.Name())); entry.IsDir() {
			names.WriteByte('/')
		}
		names.WriteByte('\n')
	}
	text, err := page(names.String(), offset, limit, room)
	if err != nil {
		return Result{}, fmt.Errorf("the listing of %s %w", p.Rel, err)
	}
	return Result{Text: p.Rel + " is a folder:\n" + text}, nil
}

// page is numbered, with a note of how to go on.
func page(text string, offset, limit, room int) (string, error) {
	total := strings.Count(text, "\n")
	if text == "" {
		return "[The file is empty.]", nil
	} else if !strings.HasSuffix(text, "\n") {
		total++
	}
	if offset > total {
		return "", fmt.Errorf("has only %s; give a smaller offset", plural(total, "line"))
	}
	lines, count := numbered(text, offset, limit, room)
	if next := offset + count; next <= total {
		lines += fmt.Sprintf("\n[Lines %d-%d of %d. Go on with offset %d.]", offset, next-1, total, next)
	}
	return lines, nil
}

// numbered returns up to limit lines from offset on, each after its number, in about room bytes.
func numbered(text string, offset, limit, room int) (lines string, count int) {
	width := min(maxLine, room/2)
	if limit == 1 {
		width = room / 2
	}
	for range offset - 1 {
		_, text, _ = strings.Cut(text, "\n")
	}
	out := make([]byte, 0, min(room, len(text)+len(text)/4+16))
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		shown := prefix(line, width)
		if rest := len(line) - len(shown); rest > 0 {
			shown += fmt.Sprintf("… [%d more bytes]", rest)
		}
		if shown = valid(shown); count == limit || count > 0 && len(out)+len(shown) > room {
			break
		}
		out = strconv.AppendInt(out, int64(offset+count), 10)
		out = append(append(append(out, '\t'), shown...), '\n')
		count++
	}
	return string(out[:max(0, len(out)-1)]), count
}
