//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// These suites have no peers. A title gives the usual size, and "tenfold" has ten times that.

// writeMany writes files of 2 KB, 20 to a folder.
func (s *site) writeMany(files int) {
	for i := range files {
		write(s.path(fmt.Sprintf("many/d%d/f%d.txt", i/20, i)), fmt.Sprintf("state: old\nfile %d.\n", i)+strings.Repeat("a line like the rest\n", 95))
	}
}

// timeCall records the step of a single call, and checks its result.
func (s *site) timeCall(title string, call fakemodel.Reply, result string) {
	t := s.turn("go", call)
	t.told(result)
	s.record(figure{title: title}, t.step(0))
}

func (s *site) timeCLI(title, want string, args ...string) {
	s.time("agent-lsp "+title, func() { expect(strings.Contains(s.cli(args...), want), "%v did not print %q", args, want) })
}

// adapter attaches an ACP client to the site's owner.
func (s *site) adapter() *acpClient {
	p := spawn(s.program(s.binary, "acp"))
	s.running = append(s.running, p)
	return connectACP(s, p).(*acpClient)
}

func searchSuite(s *site) func() {
	s.writeMany(3000 * s.scale)
	s.start()
	c := s.own()
	s.time("First checkpoint of 3,000 files", func() { call(c, rpc.CheckpointCreate, rpc.CheckpointCreateParams{}) })
	return func() {
		s.fresh()
		s.timeCall("grep in 3,000 files", fakemodel.Use("grep", object{"pattern": `file 2999\.`}), "f2999.txt")
		s.timeCall("glob in 3,000 files", fakemodel.Use("glob", object{"pattern": "**/f1999.*"}), "f1999.txt")
		s.time("Completing a path among 3,000", func() {
			expect(len(call(c, rpc.WorkspaceFiles, rpc.FilesParams{Query: "f2999"}).Paths) > 0, "no path was found")
		})
		if problem := call(c, rpc.WorkspaceStatus, rpc.Empty{}).SandboxProblem; problem != "" {
			fmt.Fprintln(os.Stderr, "skipped the sandbox:", problem)
			return
		}
		call(c, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: c.thread, Mode: rpc.ModeAuto})
		s.timeCall("A sandboxed command among 3,000 files", s.tools.shell("echo boxed''in | tee sample0.txt"), "boxedin")
	}
}

func historySuite(s *site) func() {
	s.start()
	c, turns := s.own(), 100*s.scale
	for range turns {
		c.create()
	}
	source := rpc.ThreadID(s.converse(turns))
	last, archive := fmt.Sprint("answer ", turns-1), filepath.Join(s.scratch, "archive")
	acp := s.adapter()
	return func() {
		s.time("Opening a thread of 100 turns", func() { c.load(string(source)) })
		s.time("Searching 100 threads", func() {
			expect(len(call(c, rpc.ThreadList, rpc.ThreadListParams{Query: "question"}).Threads) > 0, "no thread was found")
		})
		s.time("Fork of 100 turns", func() { c.thread = call(c, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: source}).Thread.ID })
		s.time("Export of 100 turns as Markdown", func() {
			expect(strings.Contains(call(c, rpc.ThreadExport, rpc.ExportParams{ThreadID: c.thread}).Text, last), "the export lacks the last turn")
		})
		_ = os.Remove(archive)
		s.time("Export of 100 turns as an archive", func() {
			call(c, rpc.ThreadExport, rpc.ExportParams{ThreadID: c.thread, Format: rpc.ExportArchive, Path: archive})
		})
		s.timeImport(archive, last)
		s.timeCall("search_history in 100 turns", fakemodel.Use("search_history", object{"query": "question 7?"}), "question 7?")
		s.time("Compaction of 100 turns", func() { call(c, rpc.ThreadCompact, rpc.ThreadParams{ThreadID: c.thread}) })
		expect(call(c, rpc.ThreadContext, rpc.ThreadParams{ThreadID: c.thread}).Summary != "", "nothing was compacted")
		s.timeCLI("threads, with 100", "question", "threads")
		s.timeCLI("log, of 100 turns", last, "log", string(source))
		s.timeCLI("threads fork, of 100 turns", "", "threads", "fork", string(source))
		s.timeCLI("export, of 100 turns", last, "export", string(source))
		s.time("ACP session/list, with 100", func() {
			expect(acp.request("session/list", object{"cwd": s.project}).Get("sessions.#").Int() > 0, "no session was listed")
		})
		fork := call(c, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: source}).Thread.ID
		s.time("ACP session/load, of 100 turns", func() { acp.load(string(fork)) })
		expect(strings.Contains(acp.take(1), last), "the replay lacks the last turn")
		s.time("ACP /fork, of 100 turns", func() { acp.prompt("/fork", 1) })
		s.time("ACP /compact, of 100 turns", func() { acp.prompt("/compact", 1) })
		s.timeCLI("run, beside 100 threads", fakemodel.UnscriptedText, "run", "hello")
		c.await()
	}
}

// timeImport imports into a workspace that has never seen the thread.
func (s *site) timeImport(archive, last string) {
	other := &site{bench: s.bench, entrant: s.entrant}
	other.open()
	defer other.close()
	other.start()
	var thread rpc.ThreadID
	s.time("Import of 100 turns", func() { thread = call(other.own(), rpc.ThreadImport, rpc.ImportParams{Path: archive}).Thread.ID })
	expect(strings.Contains(other.cli("log", string(thread)), last), "the import lacks the last turn")
}

func fileSuite(s *site) func() {
	var text strings.Builder
	for i := 0; text.Len() < 5_000_000*s.scale; i++ {
		fmt.Fprintf(&text, "line %d of a file that has grown very large\n", i)
	}
	before, path := text.String()+"state: old\n", s.path("large.txt")
	write(path, before)
	s.start()
	c := s.own()
	s.time("First checkpoint of a 5 MB file", func() { call(c, rpc.CheckpointCreate, rpc.CheckpointCreateParams{}) })
	return func() {
		c.create()
		s.timeCall("grep in a 5 MB file", fakemodel.Use("grep", object{"pattern": "state: o", "path": path}), "state: old")
		s.timeCall("Reading the start of a 5 MB file", s.tools.read(path), "line 9 of")
		s.timeCall("Editing a 5 MB file", s.tools.edit(path, "state: old", "state: new"), "large.txt")
		expect(strings.HasSuffix(read(path), "state: new\n"), "the file was not edited")
		s.timeDiff("Diff of a 5 MB file", 1)
		s.time("Rewind of a 5 MB file", c.rewind)
		expect(read(path) == before, "the file was not restored")
	}
}

func (s *site) timeDiff(title string, files int) {
	c := s.own()
	s.time(title, func() {
		got := len(call(c, rpc.CheckpointDiff, rpc.DiffParams{ThreadID: c.thread}).Files)
		expect(got == files, "the diff has %d files of %d", got, files)
	})
}

func changesSuite(s *site) func() {
	files := 1000 * s.scale
	s.writeMany(files)
	s.start()
	c, last := s.own(), s.path(fmt.Sprintf("many/d%d/f%d.txt", (files-1)/20, files-1))
	call(c, rpc.CheckpointCreate, rpc.CheckpointCreateParams{})
	acp := s.adapter()
	return func() {
		c.create()
		change := fmt.Sprintf(`for f in many/*/*; do echo %d >>$f; done; echo all''done`, time.Now().UnixNano())
		before := read(last)
		s.timeCall("A command that changes 1,000 files, checkpoint included", s.tools.shell(change), "alldone")
		s.timeDiff("Diff of 1,000 files", files)
		s.time("Review of 1,000 files", func() {
			expect(len(call(c, rpc.ReviewList, rpc.ReviewParams{ThreadID: c.thread}).Files) == files, "the review lacks files")
		})
		s.timeCLI("diff, of 1,000 files", filepath.Base(last), "diff")
		s.time("Rewind of 1,000 files", c.rewind)
		s.timeCLI("rewind --undo, of 1,000 files", "", "rewind", "--undo", "--yes")
		expect(read(last) != before, "the rewind was not undone")
		acp.load(string(c.thread))
		s.time("ACP /rewind, of 1,000 files", acp.rewind)
		expect(read(last) == before, "the files were not restored")
		call(c, rpc.ThreadDelete, rpc.ThreadParams{ThreadID: c.thread})
		s.time("Collection after 1,000 changes", func() { call(c, rpc.StoreGC, rpc.Empty{}) })
	}
}
