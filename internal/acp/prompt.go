package acp

import (
	"context"
	"errors"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// A turn is a prompt in flight. It hears of approvals and endings from the
// session's pump, after the updates that precede them have been sent.
type turn struct {
	*session
	ctx    context.Context // Ends when the client cancels the prompt.
	cancel context.CancelFunc
	events *client.Events

	echo     sync.Once
	asking   map[rpc.ApprovalID]context.CancelFunc
	askers   sync.WaitGroup
	outcomes chan error // From the askers, if a decision ends the prompt.
}

// errAnswerNext ends a prompt while its turn waits for the user to type an answer.
var errAnswerNext = errors.New("the next prompt is the answer")

func (a *agent) Prompt(ctx context.Context, p sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.live(ctx, p.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, wire(err)
	}
	input, err := parts(p.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, wire(err)
	}
	s.prompting.Lock()
	defer s.prompting.Unlock()
	t := s.begin(ctx)
	defer t.finish()
	end, err := t.run(input)
	if t.ctx.Err() != nil && (end == nil || end.Status != rpc.StatusCompleted) {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	}
	if err != nil || end == nil {
		return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, wire(err)
	}
	return t.response(*end)
}

// Cancel has little to do, since the SDK ends the context of the prompt in flight.
func (a *agent) Cancel(ctx context.Context, p sdk.CancelNotification) error {
	s, err := a.session(p.SessionId)
	if err != nil {
		return err
	}
	return s.dropQuestion(ctx)
}

func (s *session) begin(ctx context.Context) *turn {
	t := &turn{session: s, events: client.NewEvents(), asking: map[rpc.ApprovalID]context.CancelFunc{}, outcomes: make(chan error, 1)}
	t.ctx, t.cancel = context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = t
	return t
}

func (t *turn) finish() {
	t.cancel()
	t.askers.Wait()
	t.buffers.closeAll()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.turn = nil
}

// sent reports whether an entry is this prompt's own, which the client has shown already.
func (t *turn) sent(e rpc.Entry) (own bool) {
	if e.Kind == rpc.KindUser {
		t.echo.Do(func() { own = true })
	}
	return own
}

func (t *turn) notice(e client.Event) {
	switch e.Params.(type) {
	case rpc.ApprovalParams, rpc.CompletedParams, rpc.ThreadParams:
		t.events.Add(e)
	}
}

// sure is for calls that a cancel must not cut short, since their effect would be unknown.
func (t *turn) sure() context.Context { return context.WithoutCancel(t.ctx) }

// run returns how the turn ended, or nil if the prompt was no turn or leaves it waiting.
func (t *turn) run(input []rpc.Part) (*rpc.TurnEnd, error) {
	if t.ctx.Err() != nil {
		return nil, nil
	}
	if run, args, ok := findCommand(input); ok {
		return run(t, args)
	}
	if id, err := t.answer(input); id != "" || err != nil {
		return t.join(id, err)
	}
	params := rpc.InputParams{ThreadID: t.threadID(), Input: input}
	started, err := rpc.TurnStart.Call(t.sure(), t.conn, params)
	if rpc.CodeOf(err) == rpc.CodeTurnActive {
		steered, err := rpc.TurnSteer.Call(t.sure(), t.conn, params)
		return t.join(steered.TurnID, err)
	}
	if err != nil {
		return nil, err
	}
	return t.follow(started.TurnID)
}

// join follows a turn that began earlier, and may have approvals waiting.
func (t *turn) join(id rpc.TurnID, err error) (*rpc.TurnEnd, error) {
	if err != nil {
		return nil, err
	}
	pending, err := t.conn.Approvals(t.sure(), t.threadID())
	if err != nil {
		return nil, err
	}
	for _, a := range pending {
		t.approval(a)
	}
	return t.follow(id)
}

func (t *turn) follow(id rpc.TurnID) (*rpc.TurnEnd, error) {
	for cancelled := t.ctx.Done(); ; {
		select {
		case <-t.events.Ready:
			if end, err := t.hear(id); end != nil || err != nil {
				return end, err
			}
		case err := <-t.outcomes:
			if errors.Is(err, errAnswerNext) {
				err = nil
			}
			return nil, err
		case <-cancelled:
			if cancelled = nil; t.agent.gone() {
				return nil, nil // A turn outlives a window that reloads.
			}
			if err := t.cancelTurn(t.sure()); err != nil {
				return nil, err
			}
		case <-t.conn.Done():
			return nil, client.ErrLost
		}
	}
}

func (t *turn) hear(id rpc.TurnID) (*rpc.TurnEnd, error) {
	for _, e := range t.events.Take() {
		switch p := e.Params.(type) {
		case rpc.ApprovalParams:
			t.approval(p.Approval)
		case rpc.CompletedParams:
			if p.TurnID == id {
				return &p.TurnEnd, nil
			}
		case rpc.ThreadParams:
			return nil, rpc.Errorf(rpc.CodeThreadDeleted, "the thread was deleted; start a new session")
		}
	}
	return nil, nil
}

func (a *agent) gone() bool {
	select {
	case <-a.peer.Done():
		return true
	default:
		return false
	}
}

func (s *session) cancelTurn(ctx context.Context) error {
	if _, err := rpc.TurnCancel.Call(ctx, s.conn, rpc.ThreadParams{ThreadID: s.threadID()}); rpc.CodeOf(err) != rpc.CodeNoActiveTurn {
		return err
	}
	return nil
}

// say speaks to the user for the adapter itself.
func (s *session) say(text string) {
	s.view.aside(text)
	s.agent.out.flush()
}

func (t *turn) response(end rpc.TurnEnd) (sdk.PromptResponse, error) {
	u := end.Usage
	response := sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{
		InputTokens: int64(u.InputTokens), OutputTokens: int64(u.OutputTokens),
		CachedReadTokens: new(int64(u.CacheReadTokens)), CachedWriteTokens: new(int64(u.CacheWriteTokens)),
		TotalTokens: int64(u.InputTokens + u.OutputTokens + u.CacheReadTokens + u.CacheWriteTokens),
	}}
	if end.Status == rpc.StatusCancelled {
		response.StopReason = sdk.StopReasonCancelled
	}
	if end.Failure == nil {
		return response, nil
	}
	switch end.Failure.Code {
	case rpc.FailStepLimit, rpc.FailRepeatLimit:
		response.StopReason = sdk.StopReasonMaxTurnRequests
	case rpc.FailCostLimit, rpc.FailContextLimit, rpc.FailOutputLimit:
		response.StopReason = sdk.StopReasonMaxTokens
	default:
		return response, wire(end.Failure)
	}
	t.say(end.Failure.Message)
	return response, nil
}
