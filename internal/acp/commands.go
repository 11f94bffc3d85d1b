package acp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/rpc"
)

type commandFunc func(t *turn, args []string) (*rpc.TurnEnd, error)

type command struct {
	rpc.Command
	run commandFunc
}

// commands stand in for what ACP has no method for.
func commands() []command {
	return []command{
		{rpc.Command{Name: "rewind", Description: "Take back the last turn, and keep your own edits", ArgumentHint: rewindHint}, plain((*turn).rewind)},
		{rpc.Command{Name: "undo", Description: "Undo the last rewind"}, plain((*turn).undo)},
		{rpc.Command{Name: "fork", Description: "Copy this conversation into a new session"}, plain((*turn).fork)},
		{rpc.Command{Name: "compact", Description: "Fold older turns into a summary"}, plain((*turn).compact)},
		{rpc.Command{Name: "resume", Description: "Take up a turn that has not finished"}, (*turn).resume},
	}
}

// plain adapts a command that runs no turn, and only has something to say.
func plain(run func(t *turn, args []string) (string, error)) commandFunc {
	return func(t *turn, args []string) (*rpc.TurnEnd, error) {
		said, err := run(t, args)
		if err == nil {
			t.say(said)
		}
		return nil, err
	}
}

func findCommand(input []rpc.Part) (run commandFunc, args []string, ok bool) {
	if len(input) == 0 || !strings.HasPrefix(input[0].Text, "/") || input[0].Type != rpc.PartText {
		return nil, nil, false
	}
	words := strings.Fields(input[0].Text)
	for _, c := range commands() {
		if words[0] == "/"+c.Name {
			return c.run, words[1:], true
		}
	}
	return nil, nil, false
}

// announceCommands lists the built-in commands, and the user's and the project's, which the server expands.
func (s *session) announceCommands() {
	var all []rpc.Command
	for _, c := range commands() {
		all = append(all, c.Command)
	}
	defined, _ := rpc.CommandList.Call(context.Background(), s.conn, rpc.Empty{}) // Without them, the others still work.
	for _, c := range defined.Commands {
		if !slices.ContainsFunc(all, func(other rpc.Command) bool { return other.Name == c.Name }) {
			all = append(all, c)
		}
	}
	update := &sdk.SessionAvailableCommandsUpdate{}
	for _, c := range all {
		available := sdk.AvailableCommand{Name: c.Name, Description: c.Description}
		if c.ArgumentHint != "" {
			available.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.ArgumentHint}}
		}
		update.AvailableCommands = append(update.AvailableCommands, available)
	}
	s.view.send(sdk.SessionUpdate{AvailableCommandsUpdate: update})
	s.agent.out.flush()
}

func (t *turn) fork([]string) (string, error) {
	forked, err := rpc.ThreadFork.Call(t.sure(), t.conn, rpc.ThreadForkParams{ThreadID: t.threadID()})
	return "Forked as session " + code(string(forked.Thread.ID)) + ". Open it from the session history. This session and the files are unchanged.", err
}

func (t *turn) compact([]string) (string, error) {
	_, err := rpc.ThreadCompact.Call(t.ctx, t.conn, rpc.ThreadParams{ThreadID: t.threadID()})
	return "Compacted.", err
}

func (t *turn) resume([]string) (*rpc.TurnEnd, error) {
	t.takeQuestion()
	page, err := rpc.ThreadRead.Call(t.ctx, t.conn, rpc.ThreadReadParams{ThreadID: t.threadID(), Limit: 1})
	if status := page.Thread.Status; err != nil || status == rpc.ThreadRunning || status == rpc.ThreadWaiting {
		return t.join(page.Thread.TurnID, err)
	}
	resumed, err := rpc.TurnResume.Call(t.sure(), t.conn, rpc.ThreadParams{ThreadID: t.threadID()})
	return t.join(resumed.TurnID, err)
}
