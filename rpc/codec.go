package rpc

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"
)

// codec handles LSP's union types, and replaces invalid UTF-8 and lone
// surrogates with U+FFFD where the library's default would fail the message.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error) { return protocol.Marshal(v) }

func (codec) Unmarshal(data []byte, v any) error {
	if _, ignored := v.(*Empty); ignored {
		return nil
	}
	return protocol.Unmarshal(data, v)
}

// lenient is the syntax that codec accepts.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
