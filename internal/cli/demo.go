package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The demo's project. The agent fixes one line of price.sh, and the user then edits another.
const (
	demoPrice = `# Prints a total in cents.
unit=$1 count=$2
shipping=500
echo $((unit + count + shipping))
`
	demoCheck = `got=$(sh price.sh 250 4)
[ "$got" = 1500 ] && echo PASS && exit
echo "FAIL: 4 at 250 with shipping should be 1500, not $got"
exit 1
`
	// The server runs commands in bash. The demo's are POSIX, so this stands in where there is none.
	demoBash = "#!/bin/sh\nfor command; do :; done\nexec /bin/sh -c \"$command\"\n"

	demoNotes   = "Free shipping over 5000?\n"
	demoPrompt  = "Make check.sh pass, then tidy up."
	demoComment = "# Prints a total in cents."
	demoEdit    = "# Usage: price.sh UNIT COUNT"
)

func demoScript() []fakemodel.Reply {
	step := func(text, tool string, args map[string]string) fakemodel.Reply {
		return fakemodel.Reply{Text: text, Calls: []fakemodel.Call{{Name: tool, Args: args}}}
	}
	return []fakemodel.Reply{
		step("I'll run the check first.", "shell", map[string]string{"command": "sh check.sh"}),
		step("", "read_file", map[string]string{"path": "price.sh"}),
		step("The count is added to the price. It should multiply it.", "edit_file",
			map[string]string{"path": "price.sh", "old_text": "unit + count", "new_text": "unit * count"}),
		step("Now to check again, and remove what looks unused.", "shell", map[string]string{"command": "sh check.sh && rm -r notes"}),
		fakemodel.Say("The check passes, and the project is tidy."),
	}
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a turn and a rewind, with no key or network",
		Long: `Takes the real server through a failing check, an edit, a destructive command,
a hand edit and a rewind that keeps the hand edit. The model is scripted. It
works in a temporary project, reads none of your settings or keys, and leaves
nothing behind.`,
		Args: cobra.NoArgs,
		RunE: a.local(func(ctx context.Context, _ []string) error { return a.demo(ctx) }),
	}
}

func (a *app) demo(ctx context.Context) (err error) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A closed pipe must not end it before it has cleaned up.
	temp, err := os.MkdirTemp("", "agent-lsp-demo-")
	if err != nil {
		return fmt.Errorf("make the demo's folder: %w; set TMPDIR to a writable one", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
	if temp, err = filepath.Abs(temp); err != nil {
		return err
	}
	model, err := fakemodel.Start()
	if err != nil {
		return fmt.Errorf("start the scripted model on loopback: %w", err)
	}
	defer model.Close()
	model.Script(demoScript()...)

	a.notesToOutput() // The whole demo is its result.
	a.dir, a.env = filepath.Join(temp, "shop"), append(demoEnv(a.env, temp), model.Env("anthropic")...)
	for name, text := range map[string]string{"price.sh": demoPrice, "check.sh": demoCheck, "notes/ideas.txt": demoNotes, "../bin/bash": demoBash} {
		if err := a.writeDemoFile(name, text); err != nil {
			return err
		}
	}
	ws, err := daemon.At(a.dir, a.env)
	if err != nil {
		return err
	}
	defer func() {
		_, stopErr := ws.Stop(context.WithoutCancel(ctx))
		err = errors.Join(err, stopErr)
	}()
	c, err := client.Dial(context.WithoutCancel(ctx), ws, client.Options{}) // An owner that is half started could not be stopped.
	if err != nil {
		return err
	}
	defer c.Leave()
	return a.perform(ctx, c)
}

// demoEnv keeps only what finds and starts programs, and puts everything of the user's in temp.
func demoEnv(user config.Env, temp string) config.Env {
	env := config.Env{"HOME=" + temp, "USERPROFILE=" + temp, "AGENT_LSP_HOME=" + filepath.Join(temp, "data")}
	env = append(env, "PATH="+user.Get("PATH")+string(os.PathListSeparator)+filepath.Join(temp, "bin"))
	for _, name := range []string{"PATHEXT", "SystemRoot", "TMPDIR", "TEMP"} {
		if value, ok := user.Lookup(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (a *app) writeDemoFile(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(a.abs(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(a.abs(name), []byte(text), 0o700)
}

func (a *app) perform(ctx context.Context, c *client.Conn) error {
	a.out.line(plain, "The model in this demo is scripted, and so are your answers. The server, its")
	a.out.line(plain, "tools and its rewind are real. The project is temporary and has no git.")
	a.out.line(bold, "\n1. You give the agent a task.\n")
	a.out.line(green, "$ agent-lsp run %q", demoPrompt)
	if err := a.demoTurn(ctx, c); err != nil {
		return err
	}
	a.out.line(bold, "\n2. You edit price.sh by hand.\n")
	if err := a.demoHandEdit(); err != nil {
		return err
	}
	a.out.line(bold, "\n3. You notice that your notes are gone, and take the turn back.\n")
	a.out.line(green, "$ agent-lsp rewind --yes")
	if err := a.rewind(ctx, c, rewindFlags{yes: true}, nil); err != nil {
		return err
	}
	a.out.line(bold, "\n4. The notes are back, the agent's edit is gone, and your edit is kept.\n")
	for _, file := range [][2]string{{"notes/ideas.txt", demoNotes}, {"price.sh", strings.Replace(demoPrice, demoComment, demoEdit, 1)}} {
		data, err := os.ReadFile(a.abs(file[0]))
		a.out.line(green, "$ cat %s", file[0])
		a.out.text(plain, string(data))
		if err != nil || string(data) != file[1] {
			return errors.Join(fmt.Errorf("the rewind left %s wrong, which is a fault in agent-lsp", file[0]), err)
		}
	}
	a.out.line(bold, "\nWith a real model, in a project of yours:\n")
	a.out.line(plain, `  ANTHROPIC_API_KEY=... agent-lsp run "fix the failing test"   # or OPENAI_API_KEY`)
	return nil
}

func (a *app) demoTurn(ctx context.Context, c *client.Conn) error {
	created, err := rpc.ThreadCreate.Call(ctx, c, rpc.ThreadCreateParams{Mode: rpc.ModeAsk})
	if err != nil {
		return err
	}
	f := a.follower(c, created.Thread.ID)
	f.keys = newKeyboard(a.screen, strings.NewReader(strings.Repeat("y\n", len(demoScript()))))
	if err := f.start(ctx, rpc.Text(demoPrompt)); err != nil {
		return err
	}
	if err := f.follow(ctx); err != nil || f.end.Status == rpc.StatusCompleted {
		return err
	}
	if f.end.Failure != nil {
		return f.end.Failure
	}
	return exitInterrupted
}

func (a *app) demoHandEdit() error {
	data, err := os.ReadFile(a.abs("price.sh"))
	if err != nil {
		return err
	}
	if _, err := os.Stat(a.abs("notes")); err == nil {
		return errors.New("the demo's commands did not work: it needs sh and rm on PATH")
	}
	a.out.line(red, "  -%s", demoComment)
	a.out.line(green, "  +%s", demoEdit)
	return a.writeDemoFile("price.sh", strings.Replace(string(data), demoComment, demoEdit, 1))
}
