package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	// It covers an owner that is closing, and a new one's recovery.
	dialTimeout = 2 * time.Minute
	// Only a contended lock is polled.
	lockPoll = 3 * time.Millisecond
	// An owner may leave between a client's spawning and greeting it.
	maxStarts = 5
)

// Connect returns an initialized client of the workspace's owner, which it
// starts if none runs. mux holds the client's handlers, and may be nil.
func (w Workspace) Connect(ctx context.Context, mux *rpc.Mux, params rpc.InitializeParams) (*rpc.Conn, error) {
	l, err := w.dial(ctx)
	if err != nil {
		return nil, err
	}
	return rpc.Connect(ctx, l, mux, params)
}

func (w Workspace) dial(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, w.unresponsive())
	defer cancel()
	h := hello{Build: thisBuild()}
	for _, pair := range w.env {
		h.Env = append(h.Env, []byte(pair))
	}
	l, err := w.greet(ctx, h)
	if errors.Is(err, errNoOwner) {
		l, err = w.startAndGreet(ctx, h)
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return l, err
}

func (w Workspace) unresponsive() error {
	return fmt.Errorf("the workspace's process does not answer; end the process whose pid is in %s, then try again", w.path(ownerName))
}

func (w Workspace) startAndGreet(ctx context.Context, h hello) (*link, error) {
	if err := w.prepare(); err != nil {
		return nil, err
	}
	starting, err := w.lock(ctx, startLockName)
	if err != nil {
		return nil, err
	}
	defer starting.Close()
	for starts := 0; ; starts++ {
		l, err := w.greet(ctx, h)
		if !errors.Is(err, errNoOwner) || starts == maxStarts {
			return l, err
		}
		if err := w.spawn(ctx); err != nil {
			return nil, err
		}
	}
}

func (w Workspace) lock(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(w.path(name))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, unusable(err)
	}
	return lock, nil
}

// greet connects to a running owner.
func (w Workspace) greet(ctx context.Context, h hello) (*link, error) {
	conn, err := w.dialSocket(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errNoOwner, err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var owner ownerFile
	if data, err := os.ReadFile(w.path(ownerName)); err == nil {
		_ = json.Unmarshal(data, &owner) // Without the secret, the owner says what is wrong.
	}
	h.Secret = owner.Secret
	l := &link{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10), logPath: w.LogPath()}
	_ = writeLine(conn, h) // The read that follows fails too.
	if err := readVerdict(l.in); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return l, nil
}

// spawn starts an owner, and returns when it listens or has failed.
func (w Workspace) spawn(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find the agent-lsp program: %w", err)
	}
	log, err := openLogFile(w.LogPath())
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(program, OwnerCommand, w.Root, w.Dir)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = w.Dir, log, detached()
	cmd.Env = config.Default(w.env).CommandEnv() // No client's keys may serve another's turns.
	word, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the workspace's process: %w", err)
	}
	defer func() { go cmd.Wait() }() //nolint:errcheck // It only reaps the child, should this process outlive it.
	defer context.AfterFunc(ctx, func() { _ = word.Close() })()
	if err = readVerdict(bufio.NewReader(word)); errors.Is(err, errNoOwner) {
		return fmt.Errorf("the workspace's process ended as it started; see %s for the cause", w.LogPath())
	}
	return err
}

// Stop ends the workspace's owner, whatever its build, and waits until it and
// its children are gone. It reports whether one was running.
func (w Workspace) Stop(ctx context.Context) (wasRunning bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, w.unresponsive())
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(lockPoll) {
		l, err := w.greet(ctx, hello{Stop: true})
		if err == nil {
			defer l.Close()
			defer context.AfterFunc(ctx, func() { _ = l.Close() })()
			_, _ = io.Copy(io.Discard, l.in) // The owner leaves this open until it exits.
			break
		} else if !errors.Is(err, errNoOwner) {
			return true, err
		} else if !w.owned() {
			return wasRunning, nil
		}
		wasRunning = true // It is starting or closing.
	}
	return true, context.Cause(ctx)
}

func (w Workspace) owned() bool {
	lock := flock.New(w.path(ownerLockName))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}
