package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/handlers"
	"github.com/agent-lsp/agent-lsp/internal/agent"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// OwnerCommand is the argument, followed by a root and its folder, with which a client spawns an owner.
const OwnerCommand = "--own"

const (
	defaultIdle = 60 * time.Second
	// How long running steps may take to finish when nobody waits for the exit, and when somebody does.
	idleGrace = 10 * time.Second
	stopGrace = 250 * time.Millisecond
	// After this an owner that cannot close exits as if it had crashed, which the store survives.
	closeTimeout = 30 * time.Second
)

// A departure is why an owner exits, and how long running steps may take first.
type departure struct {
	reason string
	grace  time.Duration
}

type owner struct {
	Workspace
	log    zerolog.Logger
	secret string
	idle   time.Duration

	lockFile *flock.Flock // Never unlocked: it ends with the process.
	db       *kv.DB
	server   *handlers.Server
	listener net.Listener

	leave   chan departure
	serving sync.WaitGroup

	mu        sync.Mutex
	clients   int
	idleTimer *time.Timer
	leaving   bool
	stoppers  []net.Conn // Kept open, so that they end with the process.
}

var errOwned = errors.New("the workspace has an owner")

// Own is the whole life of an owner process. It tells the client that spawned
// it how it has started on word. The caller must exit when it returns.
func Own(root, dir string, env config.Env, word io.Writer) error {
	o := &owner{
		Workspace: Workspace{root, dir, env},
		secret:    rand.Text(),
		leave:     make(chan departure, 1),
	}
	o.log = newLogger(o.LogPath(), env.Get("AGENT_LSP_LOG"))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	err := o.open()
	if errors.Is(err, errOwned) {
		return writeVerdict(word, nil)
	}
	if rpc.CodeOf(err) == rpc.CodeCorrupt {
		err = rpc.Errorf(rpc.CodeCorrupt, "%w. The store does not open: restore %s from a backup, or move it away to start a new one. The project's files are not affected",
			err, o.path(storeName))
	}
	_ = writeVerdict(word, err)
	if err != nil {
		return err
	}
	o.log.Info().Int("pid", os.Getpid()).Str("version", Version).Str("root", root).Msg("started")
	go o.accept()

	select {
	case d := <-o.leave:
		return o.close(d)
	case <-signals:
		o.stop("signal")
	case <-o.db.Failed():
		o.stop("a commit failed")
	}
	return o.close(<-o.leave)
}

func (o *owner) open() (err error) {
	thisBuild()
	if o.idle, err = idleTime(o.env); err != nil {
		return err
	}
	if err := o.acquire(); err != nil {
		return err
	}
	ws, err := workspace.Open(o.Root)
	if err != nil {
		return err
	}
	if err := o.publish(); err != nil {
		return err
	}
	if o.db, err = kv.Open(o.path(storeName), kv.Options{Log: o.log}); err != nil {
		return err
	}
	markUsed := sync.OnceFunc(o.markUsed)
	o.server, err = handlers.Open(agent.Options{
		DB: o.db, Workspace: ws, Log: o.log, Env: o.env, Version: Version,
		DataDir: o.Dir, LogPath: o.LogPath(), Hidden: []string{o.dataDir()},
		Notify: func(method string, _ any) {
			if method == string(rpc.ThreadUpdated) {
				markUsed()
			}
		},
	})
	if err != nil {
		return err
	}
	o.listener, err = o.listen()
	o.idleTimer = time.AfterFunc(defaultIdle, o.leaveIfIdle) // For a first client that never arrives.
	return err
}

func idleTime(env config.Env) (time.Duration, error) {
	text := env.Get("AGENT_LSP_IDLE")
	if text == "" {
		return defaultIdle, nil
	}
	idle, err := time.ParseDuration(text)
	if err != nil || idle < 0 {
		return 0, rpc.Errorf(rpc.CodeConfig, "AGENT_LSP_IDLE is %.40q; set it to a time such as 30s or 10m", text)
	}
	return idle, nil
}

// acquire waits for an owner that is closing, and gives way to one that listens.
func (o *owner) acquire() error {
	o.lockFile = flock.New(o.path(ownerLockName))
	for deadline := time.Now().Add(dialTimeout); time.Now().Before(deadline); time.Sleep(lockPoll) {
		if locked, err := o.lockFile.TryLock(); locked || err != nil {
			return unusable(err)
		}
		if conn, err := o.dialSocket(context.Background()); err == nil {
			_ = conn.Close()
			return errOwned
		}
	}
	return o.unresponsive()
}

func (o *owner) publish() error {
	data, err := json.Marshal(ownerFile{os.Getpid(), o.secret})
	if err != nil {
		return err
	}
	return unusable(errors.Join(replace(o.path(ownerName), data), o.recordRoot()))
}

func (w Workspace) recordRoot() error {
	if recorded, _ := os.ReadFile(w.path(rootName)); string(recorded) == w.Root {
		return nil
	}
	return replace(w.path(rootName), []byte(w.Root))
}

// replace writes a new file, since ext4 flushes one that was truncated when it is closed.
func replace(path string, data []byte) error {
	_ = os.Remove(path)
	return os.WriteFile(path, data, 0o600)
}

func (o *owner) close(d departure) error {
	o.log.Info().Str("reason", d.reason).Msg("closing")
	closed := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), d.grace)
		defer cancel()
		o.server.Close(ctx)
		o.serving.Wait()
		closed <- o.db.Close()
	}()
	select {
	case err := <-closed:
		return err
	case <-time.After(d.grace + closeTimeout):
		return fmt.Errorf("still closing after %v", d.grace+closeTimeout)
	}
}
