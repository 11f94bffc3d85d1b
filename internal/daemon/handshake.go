package daemon

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// A connection to the owner starts with a hello and a verdict, one line each.
// Then it carries LSP's frames. The owner ends it with a NUL, which no frame
// holds, and the reason if it is a failure. So a relay copies bytes without
// parsing them, and still tells a clean end from a crash.

const maxHello = 8 << 20

// ownerFile is what the owner leaves for clients that can read its folder.
type ownerFile struct {
	PID    int    `json:"pid"`
	Secret string `json:"secret"`
}

type hello struct {
	Secret string   `json:"secret"`
	Stop   bool     `json:"stop,omitzero"`
	Build  string   `json:"build,omitzero"`
	Env    [][]byte `json:"env,omitzero"` // Not strings, since a value need not be UTF-8.
}

// verdict answers a hello, and tells a client how the owner that it spawned has started.
type verdict struct {
	Code    rpc.ErrorCode `json:"code,omitzero"`
	Refusal string        `json:"refusal,omitzero"`
}

func writeLine(to io.Writer, v any) error {
	line, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = to.Write(append(line, '\n'))
	}
	return err
}

func readLine(from *bufio.Reader, v any) error {
	line, err := from.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, v)
}

func writeVerdict(to io.Writer, refusal error) error {
	if refusal == nil {
		return writeLine(to, verdict{})
	}
	return writeLine(to, verdict{rpc.CodeOf(refusal), refusal.Error()})
}

// errNoOwner reports that nobody listens, or that the owner left before it answered.
var errNoOwner = errors.New("the workspace's process does not answer")

func readVerdict(from *bufio.Reader) error {
	var v verdict
	if err := readLine(from, &v); err != nil {
		return fmt.Errorf("%w (%w)", errNoOwner, err)
	} else if v.Refusal != "" {
		return rpc.Errorf(v.Code, "%s", v.Refusal)
	}
	return nil
}

// link is a client's end of a connection to the owner. Reading it ends with
// io.EOF only if the owner said that all was well.
type link struct {
	net.Conn
	in      *bufio.Reader
	logPath string
	end     error
}

func (l *link) Read(p []byte) (int, error) {
	if l.end != nil {
		return 0, l.end
	}
	n, err := l.in.Read(p)
	if at := bytes.IndexByte(p[:n], 0); at >= 0 {
		rest, _ := io.ReadAll(l.in)
		if l.end = io.EOF; at+1 < n || len(rest) > 0 {
			l.end = errors.New(string(p[at+1:n]) + string(rest))
		}
		return at, l.end
	}
	if err != nil && !errors.Is(err, net.ErrClosed) {
		err = fmt.Errorf("lost the workspace's agent-lsp process; start the client again, and see %s for the cause", l.logPath)
	}
	return n, err
}

// CloseWrite tells the owner that the client has no more to say.
func (l *link) CloseWrite() error { return l.Conn.(*net.UnixConn).CloseWrite() }
