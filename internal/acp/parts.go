package acp

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// parts converts a prompt. Its texts become one, in which each mention keeps its place.
func parts(prompt []sdk.ContentBlock) ([]rpc.Part, error) {
	var text strings.Builder
	var attached []rpc.Part
	for _, block := range prompt {
		words, part, err := convert(block)
		if err != nil {
			return nil, err
		}
		if sofar := text.String(); words != "" && sofar != "" && !isSpace(sofar[len(sofar)-1]) && !isSpace(words[0]) {
			text.WriteByte(' ')
		}
		text.WriteString(words)
		if part.Type != "" {
			attached = append(attached, part)
		}
	}
	if text.Len() == 0 {
		return attached, nil
	}
	return append(rpc.Text(text.String()), attached...), nil
}

func isSpace(b byte) bool { return b <= ' ' }

func convert(block sdk.ContentBlock) (words string, attached rpc.Part, err error) {
	switch {
	case block.Text != nil:
		return block.Text.Text, attached, nil
	case block.Image != nil:
		return "", rpc.Part{Type: rpc.PartImage, Data: block.Image.Data, MimeType: block.Image.MimeType}, nil
	case block.ResourceLink != nil:
		attached = file(block.ResourceLink.Uri)
		return cmp.Or(attached.Path, block.ResourceLink.Uri), attached, nil
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		resource := block.Resource.Resource.TextResourceContents
		if attached = file(resource.Uri); attached.Type == "" || resource.Text == "" {
			return resource.Uri + ":\n" + fenced(resource.Text) + "\n", rpc.Part{}, nil
		}
		attached.Type, attached.Text, attached.StartLine = rpc.PartSelection, resource.Text, max(attached.StartLine, 1)
		attached.EndLine = attached.StartLine + strings.Count(strings.TrimSuffix(resource.Text, "\n"), "\n")
		return attached.Path, attached, nil
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		resource := block.Resource.Resource.BlobResourceContents
		if mime := *cmp.Or(resource.MimeType, new("")); strings.HasPrefix(mime, "image/") {
			return "", rpc.Part{Type: rpc.PartImage, Data: resource.Blob, MimeType: mime}, nil
		}
	}
	return "", attached, rpc.Errorf(rpc.CodeInvalidParams, "the prompt holds audio or other binary content; send text, files or images")
}

// file returns the part that a file URI names, or none for another URI. Zed names lines as #L3:7.
func file(link string) rpc.Part {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme != "file" {
		return rpc.Part{}
	}
	u, err := uri.Parse(link)
	if err != nil {
		return rpc.Part{}
	}
	part := rpc.Part{Type: rpc.PartFile, Path: u.FsPath()}
	var first, last int
	if n, _ := fmt.Sscanf(parsed.Fragment, "L%d:%d", &first, &last); n > 0 && first > 0 {
		part.Type, part.StartLine, part.EndLine = rpc.PartSelection, first, max(first, last)
	}
	return part
}
