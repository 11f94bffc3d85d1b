package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"

	"go.lsp.dev/jsonrpc2"

	"github.com/agent-lsp/agent-lsp/handlers"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Relay serves LSP on in and out. It answers for itself until initialize names
// the workspace, and from then on copies bytes to and from the owner. It returns
// nil after shutdown and exit or when in ends, and an error if the owner is lost.
func Relay(in io.Reader, out io.Writer, env config.Env) error {
	thisBuild()
	stream := rpc.NewStream(stdio{in, out})
	owner, err := awaitInitialize(stream, env)
	rest := stream.Detach()
	if owner == nil {
		return err
	}
	defer owner.Close()
	go func() {
		_, _ = io.Copy(owner.Conn, rest) // A failure shows on the other side.
		_ = owner.CloseWrite()
	}()
	_, err = io.Copy(out, owner)
	return err
}

type stdio struct {
	io.Reader
	io.Writer
}

func (stdio) Close() error { return nil }

// awaitInitialize returns the owner that has been given the client's initialize,
// or nil if the client leaves first. After a failure the client may try again.
func awaitInitialize(stream *rpc.Stream, env config.Env) (*link, error) {
	var failure error
	for {
		msg, _, err := stream.Read(context.Background())
		if errors.Is(err, io.EOF) {
			return nil, failure
		} else if err != nil {
			return nil, err
		}
		switch msg := msg.(type) {
		case *jsonrpc2.Notification:
			if msg.Method() == string(rpc.Exit) {
				return nil, cmp.Or(failure, handlers.ErrNoShutdown)
			}
		case *jsonrpc2.Call:
			if msg.Method() != string(rpc.Initialize) {
				stream.Fail(msg.ID(), rpc.ErrNotInitialized)
				continue
			}
			var owner *link
			if owner, failure = forward(msg, env); failure == nil {
				return owner, nil
			}
			stream.Fail(msg.ID(), failure)
		}
	}
}

func forward(initialize *jsonrpc2.Call, env config.Env) (*link, error) {
	params, err := rpc.Decode[rpc.InitializeParams](initialize.Params())
	if err != nil {
		return nil, err
	}
	w, err := declared(params, env)
	if err != nil {
		return nil, err
	}
	owner, err := w.dial(context.Background())
	if err == nil {
		_, _ = owner.Write(rpc.AppendFrame(nil, jsonrpc2.AppendMessage(nil, initialize))) // A failure shows in the next read.
	}
	return owner, err
}

func declared(params rpc.InitializeParams, env config.Env) (Workspace, error) {
	root := params.RootURI
	if len(params.WorkspaceFolders) > 0 {
		root = params.WorkspaceFolders[0].URI
	}
	switch {
	case root == "":
		return Find(".", env)
	case !root.IsFile():
		return Workspace{}, rpc.Errorf(rpc.CodeInvalidParams, "the workspace %.300q is not a file URI; open a folder on this machine", root)
	}
	return At(root.FsPath(), env)
}
