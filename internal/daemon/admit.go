package daemon

import (
	"bufio"
	"cmp"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	helloTimeout    = 30 * time.Second
	farewellTimeout = 2 * time.Second
	acceptPause     = 100 * time.Millisecond // After a failure, such as running out of descriptors.
)

func (o *owner) accept() {
	for {
		conn, err := o.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			o.log.Error().Err(err).Msg("accept a client")
			time.Sleep(acceptPause)
			continue
		}
		go o.welcome(conn)
	}
}

// welcome hangs up without a verdict on a client that should try again with the next owner.
func (o *owner) welcome(conn net.Conn) {
	var h hello
	_ = conn.SetDeadline(time.Now().Add(helloTimeout))
	if readLine(bufio.NewReader(io.LimitReader(conn, maxHello)), &h) != nil {
		_ = conn.Close()
		return
	}
	if subtle.ConstantTimeCompare([]byte(h.Secret), []byte(o.secret)) != 1 {
		o.log.Warn().Msg("refused a client without the secret")
		_ = writeVerdict(conn, rpc.Errorf(rpc.CodeConfig,
			"the client lacks the workspace's secret; run it as the user who owns the data folder, or end process %d and try again", os.Getpid()))
		_ = conn.Close()
		return
	}
	if h.Stop {
		o.stopFor(conn)
		return
	}
	switch err := o.admit(h.Build); {
	case err == nil:
		defer o.dismiss()
		o.serve(conn, h)
	case !errors.Is(err, errNoOwner):
		_ = writeVerdict(conn, err)
	}
	_ = conn.Close()
}

func (o *owner) stopFor(conn net.Conn) {
	_ = writeVerdict(conn, nil)
	o.mu.Lock()
	o.stoppers = append(o.stoppers, conn)
	o.mu.Unlock()
	o.stop("asked to stop")
}

func (o *owner) stop(reason string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.depart(departure{reason, stopGrace})
}

// admit counts a client in. For one of another build the owner steps down,
// unless it is at work, or its clients would only start this build again.
func (o *owner) admit(build string) error {
	busy := build != thisBuild() && o.server.Busy()
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.leaving:
		return errNoOwner
	case build == thisBuild():
		o.clients++
		o.serving.Add(1)
		o.idleTimer.Stop()
		return nil
	case busy || o.clients > 0 && installedBuild() == thisBuild():
		return rpc.Errorf(rpc.CodeBuildMismatch,
			"another build of agent-lsp (%s, process %d) is in use in this workspace; let its turns finish and close its editors, or run `agent-lsp stop`",
			Version, os.Getpid())
	}
	o.depart(departure{"another build arrived", stopGrace})
	return errNoOwner
}

func (o *owner) dismiss() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.clients--; o.clients == 0 {
		o.idleTimer.Reset(o.idle)
	}
	o.serving.Done()
}

func (o *owner) leaveIfIdle() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.clients == 0 {
		o.depart(departure{"idle", idleGrace})
	}
}

// depart admits no more clients. The caller holds mu.
func (o *owner) depart(d departure) {
	if !o.leaving {
		o.leaving = true
		_ = o.listener.Close() // At once, or the next owner would give way to this one.
		o.leave <- d
	}
}

func (o *owner) serve(conn net.Conn, h hello) {
	env := make(config.Env, len(h.Env))
	for i, pair := range h.Env {
		env[i] = string(pair)
	}
	_ = writeVerdict(conn, nil)
	_ = conn.SetDeadline(time.Time{})
	err := o.server.Serve(&loan{Conn: conn}, env)

	farewell := []byte{0}
	if err = cmp.Or(o.db.Err(), err); err != nil {
		farewell = append(farewell, err.Error()...)
	}
	_ = conn.SetDeadline(time.Now().Add(farewellTimeout))
	_, _ = conn.Write(farewell)
}

// A loan is a connection whose Close ends reads and writes, but leaves it open for the farewell.
type loan struct {
	net.Conn
	once sync.Once
}

func (l *loan) Close() (err error) {
	l.once.Do(func() { err = l.SetDeadline(time.Unix(1, 0)) })
	return err
}
