//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

// patience bounds every wait.
const patience = 5 * time.Minute

// An entrant is a way to get the work done.
type entrant struct {
	name  string
	peer  bool
	scale int // How many times the usual input it gets, in the suites that vary that.

	// command configures the agent, and returns its arguments and variables.
	command func(*site) (args, env []string)
	connect func(*site, *process) client
	tools   tools
	// render makes a reply ready for a wire that fakemodel does not speak.
	render func(fakemodel.Reply) fakemodel.Reply
}

// tools name an agent's own tools and their arguments.
type tools struct {
	read  func(path string) fakemodel.Reply
	edit  func(path, from, to string) fakemodel.Reply
	shell func(command string) fakemodel.Reply
}

type object = map[string]any

// A client speaks to a running agent, about one thread at a time.
type client interface {
	create() (thread string)
	load(thread string)
	// prompt returns once the turn has ended and at least so many bytes of text have come.
	prompt(text string, atLeast int) (said string)
}

// A site is where an entrant works.
type site struct {
	*bench
	entrant
	results *table

	scratch, home, project string
	model                  *fakemodel.Server
	running                []*process
	client                 client // The latest.
}

func (s *site) open() {
	s.scratch = must(os.MkdirTemp(s.cache, "run"))
	s.settleIn(s.scratch)
	s.model = must(fakemodel.Start())
	s.model.SkipChecks()
	routeGemini(s.model)
}

// settleIn moves to the home folder and the small project in dir, and makes them if need be.
func (s *site) settleIn(dir string) {
	s.home, s.project = filepath.Join(dir, "home"), filepath.Join(dir, "project")
	if !exists(s.home) {
		writeSamples(s.project)
		commitAll(s.project)
		check(os.Mkdir(s.home, 0o700))
	}
}

func (s *site) close() {
	defer os.RemoveAll(s.scratch)
	defer s.model.Close()
	s.stop()
}

// program prepares a program with nothing of this process's environment but PATH.
func (s *site) program(args ...string) *exec.Cmd {
	path := os.Getenv("PATH")
	if s.peer {
		path = filepath.Join(s.peers, "node_modules", ".bin") + ":" + path
	}
	_, env := s.command(s)
	env = append(env, "HOME="+s.home, "PATH="+path)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.project, env
	return cmd
}

// start spawns the agent and initializes it. It returns the time of the spawn.
func (s *site) start() time.Time {
	args, _ := s.command(s)
	cmd := s.program(args...)
	began := time.Now()
	p := spawn(cmd)
	s.running = append(s.running, p)
	s.client = s.connect(s, p)
	return began
}

// ready starts the agent on a new thread that has had one turn.
func (s *site) ready() {
	s.start()
	s.fresh()
}

func (s *site) fresh() {
	s.client.create()
	s.turn("hello")
}

// stop ends every process of the site, its owner included.
func (s *site) stop() {
	if !s.peer && len(s.running) > 0 {
		defer s.cli("stop")
	}
	for _, p := range s.running {
		p.end(s.peer)
	}
	s.running = nil
}

// cli runs a terminal command of agent-lsp's.
func (s *site) cli(args ...string) string {
	return output(s.program(append([]string{s.binary}, args...)...))
}

func (s *site) script(replies ...fakemodel.Reply) {
	s.model.Reset()
	for _, reply := range replies {
		// A small count keeps every agent from compacting, so that all send the whole thread.
		if reply.Usage = (&fakemodel.Usage{Input: 10, Output: 1}); s.render != nil {
			reply = s.render(reply)
		}
		s.model.Script(reply)
	}
}

// A turn is what was seen of one, from both sides.
type turn struct {
	sent, ended time.Time
	requests    []fakemodel.Request
}

func (t turn) took() time.Duration { return t.ended.Sub(t.sent) }

// step is the time from the model's ith reply to the request that follows it.
func (t turn) step(i int) time.Duration { return t.requests[i+1].Arrived.Sub(t.requests[i].Replied) }

// told checks that the model's last request held some text.
func (t turn) told(text string) {
	expect(strings.Contains(string(t.requests[len(t.requests)-1].Body), text), "the model was not sent %q", text)
}

// turn runs a turn in which the model makes these calls, and then says "done".
func (s *site) turn(prompt string, calls ...fakemodel.Reply) turn {
	return s.play(prompt, append(slices.Clip(calls), fakemodel.Say("done"))...)
}

// play runs a turn, and checks that it took every reply and showed the text of the last.
func (s *site) play(prompt string, replies ...fakemodel.Reply) (t turn) {
	last := replies[len(replies)-1]
	want := strings.TrimSpace(last.Text + strings.Join(last.Deltas, ""))
	s.script(replies...)
	t.sent = time.Now()
	said := s.client.prompt(prompt, len(want))
	t.ended, t.requests = time.Now(), s.model.Requests()
	expect(len(t.requests) == len(replies), "the model got %d requests of %d", len(t.requests), len(replies))
	expect(strings.Contains(said, want), "the client got %.80q (%d bytes) for %.80q (%d)", said, len(said), want, len(want))
	return t
}

func (s *site) count(f figure, value float64) { s.results.add(f, &s.entrant, value) }

func (s *site) record(f figure, took time.Duration) {
	f.title += ", ms"
	s.count(f, float64(took)/float64(time.Millisecond))
}

// time records how long work takes, as a figure with no target.
func (s *site) time(title string, work func()) {
	began := time.Now()
	work()
	s.record(figure{title: title}, time.Since(began))
}

func (s *site) path(name string) string { return filepath.Join(s.project, name) }

func receive[T any](from <-chan T, what string) T {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	select {
	case value, open := <-from:
		expect(open, "the agent left before %s", what)
		return value
	case <-ctx.Done():
		panic(fmt.Sprintf("waited %v for %s", patience, what))
	}
}

func (s *site) awaitRequests(count int) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must(s.model.Await(ctx, count))
}
