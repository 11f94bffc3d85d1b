//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

var (
	firstCapture = figure{title: "The first checkpoint of the large tree"}
	oneChange    = figure{"A command that changes one file in the large tree, checkpoint included", 25}
	rewindTen    = figure{"Rewind of 10 files in the large tree", 25}
	// These two wait for a sweep, which only a model or a user with no delay would meet.
	firstChange  = figure{title: "That command as a turn's first step"}
	rewindAtOnce = figure{title: "That rewind, asked for the moment that the last command ends"}
)

// moment is less than a person takes to ask for a rewind, and more than a sweep of the large tree takes.
const moment = 700 * time.Millisecond

const borrowingGit = "shadow-git-borrowing"

// checkpointers returns agent-lsp and the usual alternative: a second git folder over the
// same files, which starts empty or borrows the project's objects and index.
func (*bench) checkpointers() []entrant {
	return append(ours(), entrant{name: "shadow-git", peer: true}, entrant{name: borrowingGit, peer: true})
}

// largeTree is a repository of seven copies of Go's source and tests, about 105,000 files.
func (b *bench) largeTree() string {
	dir, _ := b.cached("tree", func(dir string) string {
		goRoot := output(exec.Command("go", "env", "GOROOT"))
		for i := range 7 {
			for _, part := range []string{"src", "test"} {
				check(os.CopyFS(filepath.Join(dir, fmt.Sprint("go", i), part), os.DirFS(filepath.Join(goRoot, part))))
			}
		}
		writeSamples(dir)
		commitAll(dir)
		return git(dir, "gc", "--quiet")
	})
	writeSamples(dir)
	git(dir, "status", "--short") // Refreshes git's index, as an editor would have.
	return dir
}

func treeSuite(s *site) func() {
	if s.project = s.largeTree(); s.peer {
		return shadowGit(s)
	}
	began := s.start()
	s.client.create()
	s.turn("wait for the checkpoint", s.changeSamples()[0])
	s.record(firstCapture, time.Since(began))
	s.client.(rewinder).rewind()
	return func() {
		for _, rewind := range []figure{rewindTen, rewindAtOnce} {
			t := s.turn("change them", s.changeSamples()...)
			s.expectSamples("new")
			s.record(firstChange, t.step(0))
			for i := 1; i < sampleFiles; i++ {
				s.record(oneChange, t.step(i))
			}
			if rewind == rewindTen {
				time.Sleep(moment)
			}
			s.timeRewind(s.client.(rewinder).rewind, rewind)
		}
	}
}

type rewinder interface{ rewind() }

func (s *site) timeRewind(rewind func(), as ...figure) {
	began := time.Now()
	rewind()
	took := time.Since(began)
	for _, f := range as {
		s.record(f, took)
	}
	s.expectSamples("old")
}

// shadowGit is charged for its snapshots alone: no command runs, and no agent.
func shadowGit(s *site) func() {
	git(s.home, "init", "--quiet", "--bare")
	shadow := func(args ...string) string {
		return git(s.project, append([]string{"--git-dir", s.home, "--work-tree", s.project}, args...)...)
	}
	snapshot := func() string {
		shadow("add", "--all")
		return shadow("write-tree")
	}
	began := time.Now()
	if s.name == borrowingGit {
		write(filepath.Join(s.home, "objects", "info", "alternates"), s.path(".git/objects"))
		output(exec.Command("cp", "-p", s.path(".git/index"), s.home))
	}
	base := snapshot()
	s.record(firstCapture, time.Since(began))
	return func() {
		snapshot()
		for i := range sampleFiles {
			if write(s.path(sampleName(i)), "state: new\n"); i > 2 && i < sampleFiles-1 {
				continue // A snapshot is slow, and costs the same for any few files.
			}
			began := time.Now()
			snapshot()
			if took := time.Since(began); i == 0 {
				s.record(firstChange, took)
			} else if i <= 2 {
				s.record(oneChange, took)
			}
		}
		s.timeRewind(func() { shadow("read-tree", "--reset", "-u", base) }, rewindTen, rewindAtOnce)
	}
}
