package tool

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Attach turns a file, selection or image that the user named by path into what
// the model is sent. The user chose it, so no approval applies.
func (s *Set) Attach(ctx context.Context, c *Caller, part rpc.Part) (Result, error) {
	result, err := s.attach(ctx, c, part)
	if err != nil && rpc.CodeOf(err) == "" && ctx.Err() == nil {
		err = rpc.Errorf(rpc.CodeInvalidParams, "attach %s: %w", part.Type, err)
	}
	return result.bounded(), err
}

func (s *Set) attach(ctx context.Context, c *Caller, part rpc.Part) (Result, error) {
	offset, limit, name := 0, math.MaxInt32, showPath(part.Path)
	if part.Type == rpc.PartSelection {
		offset = max(part.StartLine, 1)
		end := max(part.EndLine, offset)
		if part.StartLine < 0 || part.EndLine != 0 && part.EndLine < offset {
			return Result{}, fmt.Errorf("lines %d-%d are not a range; count from 1, with the end last", part.StartLine, part.EndLine)
		}
		if part.Text != "" {
			end = max(end, offset+strings.Count(strings.TrimSuffix(part.Text, "\n"), "\n"))
			return Result{Text: fmt.Sprintf("The user selected this in %s, lines %d-%d:\n%s", name, offset, end, part.Text)}, nil
		}
		limit, name = end-offset+1, fmt.Sprintf("lines %d-%d of %s", offset, end, name)
	}
	p, err := s.resolve(c, part.Path)
	if err != nil {
		return Result{}, err
	}
	result, err := s.read(ctx, c, p, offset, limit)
	if errors.Is(err, errMissing) {
		return Result{}, fmt.Errorf("%w; check the path", err)
	} else if err != nil {
		return Result{}, err
	}
	if part.Type == rpc.PartImage && len(result.Images) == 0 {
		return Result{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image; attach it as a file", p.Rel)
	}
	if len(result.Images) == 0 {
		result.Text = fmt.Sprintf("The user attached %s:\n%s", name, result.Text)
	}
	return result, nil
}
