package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/term"

	"github.com/agent-lsp/agent-lsp/internal/config"
)

// A style is the parameter of an SGR escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A screen is standard output for results and standard error for everything
// around them. All text passes through its printers, which make it harmless.
type screen struct {
	out, note *printer

	mu        sync.Mutex
	open      *printer // The printer whose last line has no end yet.
	lastWrite time.Time
	status    string
	server    string // The server's progress.
	since     time.Time
	drawn     bool // The status is on the screen.
	err       error
}

type printer struct {
	*screen
	file     *os.File
	terminal bool // It is a terminal that understands escape sequences.
	colour   bool
}

func newScreen(stdout, stderr *os.File, env config.Env) *screen {
	s := &screen{}
	open := func(f *os.File) *printer {
		terminal := isTerminal(f) && env.Get("TERM") != "dumb" && enableEscapes(f)
		return &printer{s, f, terminal, terminal && env.Get("NO_COLOR") == ""}
	}
	s.out, s.note = open(stdout), open(stderr)
	return s
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// text appends text to the current line.
func (p *printer) text(st style, s string) {
	if s != "" {
		p.write(p.paint(st, s), false, strings.HasSuffix(s, "\n"))
	}
}

// line prints a line of its own.
func (p *printer) line(st style, format string, args ...any) {
	p.write(p.paint(st, fmt.Sprintf(format, args...))+"\n", true, true)
}

// block prints text with a prefix before each line, and each line in the style that pick gives it.
func (p *printer) block(prefix, text string, pick func(line string) style) {
	var b strings.Builder
	for line := range strings.Lines(text) {
		body := strings.TrimSuffix(line, "\n")
		end := "\n"
		if strings.HasSuffix(line, "\r\n") {
			body, end = strings.TrimSuffix(body, "\r"), "\r\n"
		}
		b.WriteString(p.paint(pick(body), prefix+body) + end)
	}
	if b.Len() > 0 {
		p.write(b.String(), true, true)
	}
}

func (p *printer) indented(st style, prefix, text string) {
	p.block(prefix, text, func(string) style { return st })
}

// diff prints a unified diff.
func (p *printer) diff(prefix, diff string) {
	inHunk := false
	p.block(prefix, diff, func(line string) style {
		switch {
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			return cyan
		case !inHunk:
			return bold
		case strings.HasPrefix(line, "+"):
			return green
		case strings.HasPrefix(line, "-"):
			return red
		}
		return plain
	})
}

// table prints rows in columns, the first as a heading.
func (p *printer) table(rows [][]string) {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		_, _ = io.WriteString(w, strings.Join(row, "\t")+"\n")
	}
	_ = w.Flush() // A strings.Builder takes everything.
	heading, body, _ := strings.Cut(b.String(), "\n")
	p.line(dim, "%s", heading)
	p.text(plain, body)
}

// list prints a table, or says none if it has only its heading.
func (s *screen) list(rows [][]string, none string) {
	if len(rows) == 1 {
		s.note.line(plain, "%s", none)
	} else {
		s.out.table(rows)
	}
}

// json prints a value as one line.
func (p *printer) json(v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		p.write(harmlessJSON(string(data))+"\n", true, true)
	}
	return err
}

func (p *printer) paint(st style, s string) string {
	if st == plain || !p.colour || s == "" {
		return harmless(s)
	}
	return "\x1b[" + string(st) + "m" + harmless(s) + "\x1b[m"
}

func (p *printer) write(s string, ownLine, ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseStatus()
	if ownLine || p.open != p {
		p.closeLine()
	}
	p.put(s)
	p.open, p.lastWrite = nil, time.Now()
	if !ended {
		p.open = p
	}
}

// put remembers the first failure to write a result, which then fails the command.
func (p *printer) put(s string) {
	if _, err := p.file.WriteString(s); p == p.out {
		p.err = cmp.Or(p.err, err)
	}
}

func (s *screen) closeLine() {
	if s.open != nil {
		s.open.put("\n")
		s.open = nil
	}
}

// endLine ends the current line, if it has begun.
func (s *screen) endLine() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eraseStatus()
	s.closeLine()
}

// echoed notes that the terminal has ended the line, because the user pressed Enter.
func (s *screen) echoed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open, s.lastWrite = nil, time.Now()
}
