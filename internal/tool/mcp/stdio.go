package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
)

// child is a server that runs as a program.
type child struct {
	tree                  *proc.Tree
	stdin, stdout, stderr *os.File
	lastWords             chan string
}

func (h *Hub) spawn(spec config.MCPServer, env config.Env) (*child, error) {
	env = withVariables(env, spec.Env)
	program, err := env.LookPath(env.ExpandHome(spec.Command), h.root)
	if err != nil {
		return nil, err
	}
	c := &child{lastWords: make(chan string, 1)}
	in, stdin, inErr := os.Pipe()
	stdout, out, outErr := os.Pipe()
	stderr, complaints, errErr := os.Pipe()
	c.stdin, c.stdout, c.stderr = stdin, stdout, stderr
	defer proc.CloseAll(in, out, complaints)
	cmd := exec.Command(program, spec.Args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = h.root, env, in, out, complaints
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		c.tree, err = h.keeper.Start(cmd)
	}
	if err != nil {
		proc.CloseAll(stdin, stdout, stderr)
		return nil, fmt.Errorf("start %s: %w", spec.Command, err)
	}
	h.running.Go(func() { c.lastWords <- tail(stderr) })
	h.running.Go(func() {
		// What the server started may hold its output open after it has died.
		<-c.tree.Exited()
		c.tree.Stop()
	})
	return c, nil
}

func withVariables(env config.Env, more map[string]string) config.Env {
	env = append(config.Env{}, env...)
	for name, value := range more {
		env = append(env, name+"="+value)
	}
	return env
}

func tail(r io.Reader) string {
	const keep = 600
	var last []byte
	for buf := make([]byte, 4096); ; {
		n, err := r.Read(buf)
		last = append(last, buf[:n]...)
		if last = last[max(0, len(last)-keep):]; err != nil {
			return strings.Join(strings.Fields(string(last)), " ")
		}
	}
}

// stop closes the server's input, as the protocol asks, then ends its tree.
// It returns the last of what the server wrote to its standard error.
func (c *child) stop() string {
	const courtesy = 200 * time.Millisecond
	proc.CloseAll(c.stdin)
	select {
	case <-c.tree.Exited():
	case <-time.After(courtesy):
	}
	c.tree.Stop()
	defer proc.CloseAll(c.stdout, c.stderr)
	select {
	case said := <-c.lastWords:
		return said
	case <-time.After(courtesy):
		return ""
	}
}

// messages returns the server's output without what would end the SDK's
// connection: stray lines, such as a banner, and messages past the limit.
func (c *child) messages() io.ReadCloser {
	return &sieve{Closer: c.stdout, lines: bufio.NewReaderSize(c.stdout, 64<<10)}
}

type sieve struct {
	io.Closer
	lines   *bufio.Reader
	pending []byte
}

func (s *sieve) Read(p []byte) (n int, err error) {
	for len(s.pending) == 0 {
		if s.pending, err = s.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

// next returns what stands for the next line, which may be nothing.
func (s *sieve) next() ([]byte, error) {
	const edge = 256
	var line []byte
	var tooLong bool
	for {
		piece, err := s.lines.ReadSlice('\n')
		if line = append(line, piece...); len(line) > maxMessage || tooLong && len(line) > 2*edge {
			tooLong, line = true, slices.Concat(line[:edge], line[len(line)-edge:])
		}
		if err == nil {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	if line = bytes.TrimSpace(line); tooLong {
		return refusal(line), nil
	} else if !bytes.Contains(line, []byte(`"jsonrpc"`)) || !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, nil
	}
	return append(line, '\n'), nil
}

// responseID finds an id that comes before the result or after it.
var responseID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{[^{]*"id"\s*:\s*(\d+)[^{]*"(?:result|error)"|"id"\s*:\s*(\d+)[^}]*\}$`)
})

// refusal turns the two ends of an oversized response into an error for its call alone.
func refusal(ends []byte) []byte {
	m := responseID().FindSubmatch(ends)
	if m == nil {
		return nil
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s%s,"error":{"code":-32603,"message":%q}}`+"\n", m[1], m[2], tooLarge)
}
