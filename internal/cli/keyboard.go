package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
)

// A keyboard reads the user's answers. It reads only when asked, so that a
// command in the background is not stopped for touching its terminal.
type keyboard struct {
	*screen
	in *bufio.Reader
	// Nil unless a person types there. A terminal shows what is typed; otherwise the keyboard does.
	terminal *os.File
	reading  chan answer
}

// An answer is a line that the user typed, or the end of the input.
type answer struct {
	text string
	eof  bool
}

func newKeyboard(s *screen, in io.Reader) *keyboard {
	k := &keyboard{screen: s, in: bufio.NewReader(in)}
	if f, ok := in.(*os.File); ok && isTerminal(f) {
		k.terminal = f
	}
	return k
}

// ask shows a prompt and returns where its answer will arrive. Pass that
// answer to got. What was typed before is dropped, or a stray "y" would allow a call that nobody saw.
func (k *keyboard) ask(prompt string) <-chan answer {
	if k.terminal != nil {
		_ = dropTyped(k.terminal.Fd()) // It fails for a terminal that has gone, and then so does the read.
	}
	select {
	case <-k.reading:
		k.reading = nil
	default:
	}
	k.endLine()
	k.note.text(yellow, prompt+" ")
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
	if k.terminal != nil && !a.eof {
		k.echoed()
	} else {
		k.note.text(plain, a.text+"\n")
	}
}

const yesUsage = "do not ask for confirmation"

// confirm returns an error unless the user agrees, or has with --yes.
func (a *app) confirm(ctx context.Context, yes bool, question string) error {
	if yes {
		return nil
	}
	k := newKeyboard(a.screen, a.stdin)
	select {
	case typed := <-k.ask(question + " [y/N]"):
		k.got(typed)
		switch word := strings.ToLower(typed.text); {
		case word == "y" || word == "yes":
			return nil
		case typed.eof:
			return usagef("nothing was changed, since there was no answer: pass --yes to go ahead without one")
		}
		k.note.line(plain, "Nothing was changed.")
		return exitFailure
	case <-ctx.Done():
		return ctx.Err()
	}
}
