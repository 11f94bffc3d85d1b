package tool

import (
	"context"
	"time"
)

const maxJobWait = 600 // Seconds

type jobOutputArgs struct {
	Job   string `json:"job_id,omitzero" jsonschema:"The newest job by default."`
	Wait  int    `json:"wait_seconds,omitzero" jsonschema:"First wait up to this long, at most 600, for the job to end."`
	Until string `json:"until,omitzero" jsonschema:"Stop waiting once the new output holds this text."`
}

func (a jobOutputArgs) title() string { return "Read job " + a.Job }

func (s *Set) prepareJobOutput(_ context.Context, c *Caller, args jobOutputArgs) (*Action, error) {
	j, err := s.jobs.find(c.Thread, args.Job)
	if err != nil {
		return nil, err
	}
	if args.Until != "" && args.Wait == 0 {
		args.Wait = defaultTimeout
	}
	return &Action{Run: func(ctx context.Context, _ Exec) (Result, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(min(args.Wait, maxJobWait))*time.Second)
		defer cancel()
		j.await(ctx, args.Until)
		return j.read(), nil
	}}, nil
}

func (j *job) await(ctx context.Context, text string) {
	var look <-chan time.Time
	if text != "" {
		look = time.Tick(20 * time.Millisecond)
	}
	for text == "" || !j.output.contains(text) {
		select {
		case <-look:
		case <-j.ended:
			return
		case <-ctx.Done():
			return
		}
	}
}

// read takes the state first, so that "has ended" comes with all of the output.
func (j *job) read() Result {
	state := j.state()
	return report(j.output.take(), state, false)
}

type jobStopArgs struct {
	Job string `json:"job_id,omitzero" jsonschema:"The newest job by default."`
}

func (a jobStopArgs) title() string { return "Stop job " + a.Job }

func (s *Set) prepareJobStop(_ context.Context, c *Caller, args jobStopArgs) (*Action, error) {
	j, err := s.jobs.find(c.Thread, args.Job)
	if err != nil {
		return nil, err
	}
	return &Action{Effect: Outside, Run: func(context.Context, Exec) (Result, error) {
		stopAll([]*job{j})
		return j.read(), nil
	}}, nil
}
