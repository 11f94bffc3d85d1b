//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

func startSuite(s *site) func() {
	s.ready() // So that its data folder exists.
	s.stop()
	return func() {
		began := s.start()
		s.client.create()
		s.record(figure{"Spawn to a thread ready, nothing running", 2}, time.Since(began))
		s.record(figure{title: "Spawn to the end of a first turn"}, s.turn("hello").ended.Sub(began))
		s.stop()
	}
}

func memorySuite(s *site) func() {
	s.ready()
	programs := s.running[0].programs()
	s.stop()
	for _, path := range programs {
		uncache(path)
	}
	s.ready()
	quiet := time.After(3 * time.Second)
	return func() {
		<-quiet
		quiet = time.After(0)
		s.count(figure{"Idle memory after a turn, all processes, MB", 2}, s.running[0].megabytes())
	}
}

func textSuite(s *site) func() {
	s.ready()
	return func() { s.record(figure{"A turn of text alone", 2}, s.turn("hello").took()) }
}

func editsSuite(s *site) func() {
	s.ready()
	return func() {
		writeSamples(s.project)
		s.fresh()
		var calls []fakemodel.Reply
		for i := range sampleFiles {
			path := s.path(sampleName(i))
			calls = append(calls, s.tools.read(path), s.tools.edit(path, "state: old", "state: new"))
		}
		t := s.turn("change them", calls...)
		t.told(fmt.Sprint("the end of sample ", sampleFiles-1))
		s.expectSamples("new")
		s.record(figure{"A turn of 10 reads and 10 edits", 3}, t.took())
	}
}

// changeSamples returns a command for each sample, which changes it.
func (s *site) changeSamples() (calls []fakemodel.Reply) {
	for i := range sampleFiles {
		calls = append(calls, s.tools.shell("echo state: new >"+sampleName(i)))
	}
	return calls
}

// commandsSuite has two figures, since agent-lsp takes no checkpoint around a command that plainly only reads.
func commandsSuite(s *site) func() {
	s.ready()
	return func() {
		writeSamples(s.project)
		s.fresh()
		var calls []fakemodel.Reply
		for i := range 10 {
			calls = append(calls, s.tools.shell(fmt.Sprintf("echo out''put %d", i)))
		}
		t := s.turn("run them", calls...)
		t.told("output 9")
		s.record(figure{"A turn of 10 trivial commands", 4}, t.took())
		t = s.turn("change them", s.changeSamples()...)
		s.expectSamples("new")
		s.record(figure{"A turn of 10 commands that each change a file", 4}, t.took())
	}
}

func streamSuite(s *site) func() {
	var reply fakemodel.Reply
	for i := range 20_000 {
		end := " "
		if i%12 == 0 {
			end = "\n"
		}
		reply.Deltas = append(reply.Deltas, fmt.Sprint("w", i, end))
	}
	s.ready()
	return func() {
		s.fresh()
		t := s.play("say a lot", reply)
		s.record(figure{"20,000 deltas to the client", 3}, t.ended.Sub(t.requests[0].Replied))
	}
}

// converse makes a thread of so many turns, with answers of 500 bytes.
func (s *site) converse(turns int) (thread string) {
	thread = s.client.create()
	for i := range turns {
		s.play(fmt.Sprintf("question %d?", i), fakemodel.Say(fmt.Sprint("answer ", i, strings.Repeat(" and so forth", 38))))
	}
	return thread
}

func resumeSuite(s *site) func() {
	const turns = 1000
	var thread string
	fill := func(dir string) string {
		s.settleIn(dir)
		s.start()
		defer s.stop()
		defer time.Sleep(time.Second) // Peers save a turn after it has ended.
		return s.converse(turns)
	}
	if s.peer { // They take minutes over it.
		var dir string
		dir, thread = s.cached("thread-"+s.name, fill)
		s.settleIn(dir)
	} else {
		thread = fill(s.scratch)
	}
	return func() {
		began := s.start()
		s.client.load(thread)
		t := s.turn("go on")
		s.stop()
		t.told("question 0?")
		t.told(fmt.Sprintf("question %d?", turns-1))
		s.record(figure{"Spawn to the first request in a thread of 1,000 turns", 5}, t.requests[0].Arrived.Sub(began))
	}
}
