package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"go.lsp.dev/jsonrpc2"
)

// MaxFrame is the size of the largest message that is read, in bytes.
const MaxFrame = 64 << 20

const lengthField = "content-length:"

// A Frame is an encoded message, ready for any number of connections.
type Frame struct {
	body []byte
	// A peer that has fallen behind may miss it.
	transient bool
}

// Encode makes the frame of a notification.
func Encode(method string, params any) (Frame, error) {
	raw, err := codec{}.Marshal(params)
	if err != nil {
		return Frame{}, Errorf(CodeInternal, "encode %s: %w", method, err)
	}
	body := jsonrpc2.AppendNotification(make([]byte, 0, len(raw)+len(method)+48), method, raw)
	return Frame{body, method == string(TurnDelta)}, nil
}

// AppendFrame appends body with its header.
func AppendFrame(dst, body []byte) []byte {
	dst = append(dst, "Content-Length: "...)
	dst = strconv.AppendInt(dst, int64(len(body)), 10)
	return append(append(dst, "\r\n\r\n"...), body...)
}

// readHeader returns the length of the next body. It skips whatever is not a
// header, calling junk once, so a peer that miscounts loses one message alone.
func readHeader(in *bufio.Reader, junk func()) (int64, error) {
	length, pending := int64(-1), false
	for reported := false; ; {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
		line = bytes.ToLower(bytes.TrimSpace(line))
		bad := false
		switch at := bytes.LastIndex(line, []byte(lengthField)); {
		case len(line) == 0 && length >= 0:
			return length, nil
		case len(line) == 0:
			bad = pending
		case at >= 0:
			length, err = strconv.ParseInt(string(bytes.TrimSpace(line[at+len(lengthField):])), 10, 64)
			if bad = err != nil || length < 0; bad {
				length = -1
			}
		default:
			pending, bad = true, !isField(line)
		}
		if bad && !reported {
			reported = true
			junk()
		}
	}
}

func isField(line []byte) bool {
	name, _, ok := bytes.Cut(line, []byte(":"))
	return ok && !bytes.ContainsAny(name, `{["`)
}

// readBody returns a body that is valid until the next read.
func readBody(in *bufio.Reader, length int) ([]byte, error) {
	if length > in.Size() {
		body := make([]byte, length)
		_, err := io.ReadFull(in, body)
		return body, err
	}
	body, err := in.Peek(length)
	if err == nil {
		_, err = in.Discard(length)
	}
	return body, err
}
