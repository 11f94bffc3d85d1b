package handlers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/rpc"
)

func (p *plain) rewind(ctx context.Context, params rpc.ThreadParams) error {
	turns, err := p.agent.CheckpointList(ctx, p.caller(), rpc.CheckpointListParams{ThreadID: params.ThreadID, Limit: 1})
	if err != nil {
		return err
	} else if len(turns.Checkpoints) == 0 {
		return rpc.Errorf(rpc.CodeTurnNotFound, "the thread has no turn left to rewind")
	}
	turn := turns.Checkpoints[0]
	plan, err := p.agent.RewindPlan(ctx, p.caller(), rpc.PlanParams{ThreadID: params.ThreadID, TurnID: turn.TurnID})
	if err == nil {
		p.background(func(ctx context.Context) error { return p.confirmRewind(ctx, turn.Label, plan) })
	}
	return err
}

func (p *plain) confirmRewind(ctx context.Context, label string, plan rpc.Plan) error {
	preview := []string{fmt.Sprintf("Rewind %q?", label)}
	for _, file := range plan.Files {
		if file.Status == rpc.FileOK || file.Status == rpc.FileMerged {
			preview = append(preview, flat(string(file.Action)+" "+file.Path))
		} else if file.Status != rpc.FileNoop {
			preview = append(preview, "leave "+whyLeft(file))
		}
	}
	text := strings.Join(append(preview, plan.Untracked...), "\n")
	chosen, err := p.choose(ctx, text, "Rewind", "Keep")
	if errors.Is(err, jsonrpc2.ErrMethodNotFound) {
		p.unconfirmed.Store(&plan.PlanID)
		return p.show(ctx, text+"\n\nTo go ahead, return to your file and choose the code action \"confirm the rewind\".\n")
	} else if chosen != 0 {
		return err
	}
	return p.apply(ctx, rpc.ApplyParams{PlanID: plan.PlanID})
}

func (p *plain) apply(ctx context.Context, params rpc.ApplyParams) error {
	p.unconfirmed.Store(nil)
	result, err := p.agent.RewindApply(ctx, p.caller(), params)
	if err != nil {
		return err
	}
	kind, outcome := protocol.MessageTypeInfo, "Rewound."
	var changed, left []string
	for _, file := range result.Files {
		if file.Applied {
			changed = append(changed, file.Path)
		} else if file.Status != rpc.FileNoop {
			left = append(left, whyLeft(file))
		}
	}
	if left != nil {
		kind, outcome = protocol.MessageTypeWarning, "Rewound, except "+strings.Join(left, ", ")+"."
	}
	p.say(kind, outcome+reloadHint(changed))
	return nil
}

func whyLeft(file rpc.PlanFile) string {
	return flat(fmt.Sprintf("%s (%s: %s)", file.Path, file.Status, file.Reason))
}
