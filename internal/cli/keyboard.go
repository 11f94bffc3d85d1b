package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
)

// A keyboard reads the user's answers. It reads only when asked, so that a
// command in the background is not stopped for touching its terminal.
type keyboard struct {
	*screen
	in *bufio.Reader
	// The terminal shows what is typed. Otherwise the keyboard does.
	echoes  bool
	reading chan answer
}

// An answer is a line that the user typed, or the end of the input.
type answer struct {
	text string
	eof  bool
}

func newKeyboard(s *screen, in io.Reader, echoes bool) *keyboard {
	return &keyboard{screen: s, in: bufio.NewReader(in), echoes: echoes}
}

// ask shows a prompt and returns where its answer will arrive. Pass that
// answer to got. A line typed for a prompt that was abandoned is dropped.
func (k *keyboard) ask(prompt string) <-chan answer {
	k.endLine()
	k.note.text(yellow, prompt+" ")
	select {
	case <-k.reading:
		k.reading = nil
	default:
	}
	if k.reading == nil {
		reading := make(chan answer, 1)
		k.reading = reading
		go func() { // A read of standard input cannot be interrupted: it ends with the process.
			line, err := k.in.ReadString('\n')
			reading <- answer{strings.TrimSpace(line), err != nil && line == ""}
		}()
	}
	return k.reading
}

func (k *keyboard) got(a answer) {
	k.reading = nil
	if k.echoes && !a.eof {
		k.echoed()
	} else {
		k.note.text(plain, a.text+"\n")
	}
}

// confirm asks a question whose default is no.
func (k *keyboard) confirm(ctx context.Context, question string) error {
	select {
	case a := <-k.ask(question + " [y/N]"):
		k.got(a)
		switch word := strings.ToLower(a.text); {
		case word == "y" || word == "yes":
			return nil
		case a.eof:
			return usagef("nothing was changed, since there was no answer: pass --yes to go ahead without one")
		}
		k.note.line(plain, "Nothing was changed.")
		return exitFailure
	case <-ctx.Done():
		return ctx.Err()
	}
}
