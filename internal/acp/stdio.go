package acp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An output carries the SDK's messages and the session updates in one order.
// Updates wait in a buffer until a flush or the SDK's next message. Errors are
// dropped: a client that has gone also ends the input.
type output struct {
	updates atomic.Int64 // How many have been queued.

	mu sync.Mutex
	w  *bufio.Writer
}

func newOutput(w io.Writer) *output { return &output{w: bufio.NewWriterSize(w, 32<<10)} }

// Write takes one whole message, which is how the SDK writes them.
func (o *output) Write(message []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.w.Write(message)
	return len(message), o.w.Flush()
}

func (o *output) flush() { _, _ = o.Write(nil) }

func (o *output) update(session sdk.SessionId, update any) {
	type params struct {
		Session sdk.SessionId `json:"sessionId"`
		Update  any           `json:"update"`
	}
	o.updates.Add(1)
	o.queue(struct {
		Version string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{"2.0", sdk.ClientMethodSessionUpdate, params{session, update}})
}

func (o *output) queue(message any) {
	line, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		_, _ = o.w.Write(append(line, '\n'))
	}
}

// maxMessage is the longest line that the SDK reads.
const maxMessage = 10<<20 - 1

// maxText is the most text that one update carries. However it is escaped, a client on the SDK can read that.
const maxText = 1 << 20

// An input answers the lines that the SDK would not, and keeps them from it:
// it ends the connection on one that is too long, and ignores one that is not JSON.
type input struct {
	r    *bufio.Reader
	out  *output
	rest []byte
}

func newInput(r io.Reader, out *output) *input { return &input{r: bufio.NewReader(r), out: out} }

func (in *input) Read(p []byte) (int, error) {
	for len(in.rest) == 0 {
		line, err := in.line()
		switch {
		case len(line) > maxMessage:
			in.refuse(requestID(line), sdk.NewInvalidRequest(nil).Code, fmt.Sprintf("the message is over %d MiB; send less, or name the file in place of its content", (maxMessage+1)>>20))
		case jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)):
			in.rest = line
		case err != nil:
			return 0, err
		case len(bytes.TrimSpace(line)) > 0:
			in.refuse(nil, sdk.NewParseError(nil).Code, "the line is not JSON; send one JSON-RPC message a line")
		}
	}
	n := copy(p, in.rest)
	in.rest = in.rest[n:]
	return n, nil
}

// line reads the next line, and keeps little more of it than maxMessage.
func (in *input) line() (line []byte, err error) {
	for {
		part, err := in.r.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (in *input) refuse(id any, code int, message string) {
	in.out.queue(map[string]any{"jsonrpc": "2.0", "id": id, "error": map[string]any{"code": code, "message": message}})
	in.out.flush()
}

// requestID returns the id of a request that has been cut short, if the id comes before the cut.
func requestID(start []byte) any {
	var head struct {
		ID     any    `json:"id"`
		Method string `json:"method"`
	}
	if _ = json.Unmarshal(start, &head); head.Method == "" { // It fails at the cut, and keeps what it has read.
		return nil
	}
	return head.ID
}
