//go:build linux

package main

import (
	"os"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func crowdSuite(s *site) func() {
	return func() {
		defer s.stop()
		s.ready()
		s.timeThreads(50 * s.scale)
		s.timeClients(10 * s.scale)
	}
}

// timeThreads holds every reply until all turns have asked, so that they really run at once.
func (s *site) timeThreads(count int) {
	c := s.own()
	var threads []rpc.ThreadID
	var replies []fakemodel.Reply
	for range count {
		threads, replies = append(threads, rpc.ThreadID(c.create())), append(replies, fakemodel.Reply{Text: "done", Hold: "all"})
	}
	s.script(replies...)
	s.time("A turn in each of 50 threads at once", func() {
		for _, thread := range threads {
			call(c, rpc.TurnStart, rpc.InputParams{ThreadID: thread, Input: rpc.Text("go")})
		}
		s.awaitRequests(count)
		s.model.Release("all")
		for range threads {
			c.await()
		}
	})
}

func (s *site) timeClients(count int) {
	var others []*ownClient
	for range count - 1 {
		others = append(others, s.own())
		s.record(figure{title: "Attaching one of 10 clients"}, time.Since(s.start()))
	}
	s.client.create()
	for range 5 {
		writeSamples(s.project)
		s.time("A turn of 10 commands, heard by 10 clients", func() {
			s.turn("change them", s.changeSamples()...)
			for _, other := range others {
				other.await()
			}
		})
	}
}

// soakSuite runs threads of 100 turns, of which every tenth reads, edits and runs a command.
func soakSuite(s *site) func() {
	return func() {
		s.start()
		for i := range 1000 * s.scale {
			if i%100 == 0 {
				s.client.create()
			}
			var calls []fakemodel.Reply
			if name := sampleName(0); i%10 == 0 {
				calls = append(calls, s.tools.read(name), s.tools.edit(name, "state: old", "state: new"), s.tools.shell("sed -i s/new/old/ "+name))
			}
			s.turn("go on", calls...)
		}
		s.expectSamples("old")
		owner := call(s.own(), rpc.WorkspaceStatus, rpc.Empty{})
		time.Sleep(3 * time.Second)
		before := cpuTime(owner.PID)
		time.Sleep(5 * time.Second)
		s.record(figure{title: "The owner's CPU time in 5 idle seconds after 1,000 turns"}, cpuTime(owner.PID)-before)
		s.count(figure{title: "Its memory, MB"}, float64(status(owner.PID, "VmRSS"))/1024)
		s.count(figure{title: "Its open files"}, float64(len(must(os.ReadDir(procPath(owner.PID, "fd"))))))
		s.count(figure{title: "Its goroutines"}, float64(call(s.own(), rpc.WorkspaceStatus, rpc.Empty{}).Goroutines))
		s.stop()
	}
}
