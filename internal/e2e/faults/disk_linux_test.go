package faults

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// smallDisk is 16 MiB of memory, mounted on a folder in a private namespace.
type smallDisk struct {
	p     *h.Project
	enter []string // Runs a program in the namespace.
	dir   string   // The disk, as the test reaches it.
}

func mount(t *testing.T, p *h.Project, dir string) smallDisk {
	holder := p.Start(p.Program("unshare", "-Urm", "sh", "-ec", `mount -t tmpfs -o size=16m none "$0"; echo; exec cat`, dir))
	if _, err := bufio.NewReader(holder).ReadString('\n'); err != nil {
		t.Skipf("no private mount: %s", holder.Exited().Stderr)
	}
	pid := strconv.Itoa(holder.PID())
	return smallDisk{p, []string{"nsenter", "--preserve-credentials", "-U", "-m", "-t", pid}, "/proc/" + pid + "/root" + dir}
}

func (d smallDisk) fill() {
	if err := os.WriteFile(d.dir+"/.git", make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.p.T.Fatalf("filling the disk: %v", err)
	}
}

func (d smallDisk) free() { must(d.p.T, os.Remove(d.dir+"/.git")) }

func (d smallDisk) remount(dir, how string) {
	d.p.Sh(fmt.Sprintf("%s mount -o remount,bind,%s %q", strings.Join(d.enter, " "), how, dir))
}

func (d smallDisk) expectOnly(files h.Files) {
	d.p.T.Helper()
	entries, err := os.ReadDir(d.dir)
	must(d.p.T, err)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			d.p.Expect(d.dir+"/"+entry.Name(), files[entry.Name()])
			delete(files, entry.Name())
		}
	}
	if len(files) > 0 {
		d.p.T.Errorf("missing: %q", files)
	}
}

func TestAWorkspaceThatCannotBeWrittenKeepsItsFilesAndItsRewinds(t *testing.T) {
	for cause, spoil := range map[string]func(smallDisk) (mend func()){
		"no space":  func(d smallDisk) func() { d.fill(); return d.free },
		"read-only": func(d smallDisk) func() { d.remount(d.p.Root, "ro"); return func() { d.remount(d.p.Root, "rw") } },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			p := h.New(t, h.Config{Mode: rpc.ModeFull})
			disk := mount(t, p, p.Root)
			p.Write(disk.dir+"/a", "old\n")
			p.Write(disk.dir+"/linked", "old\n")
			must(t, os.Link(disk.dir+"/linked", disk.dir+"/twin"))
			e := p.Editor(h.EditorConfig{Under: disk.enter})
			id := e.Thread()
			turn := e.Run(id, "go", h.Edit("a", "old", "new"))

			mend, long := spoil(disk), strings.Repeat("long ", 5000)
			for _, reply := range []fakemodel.Reply{h.Edit("a", "new", long), h.Edit("linked", "old", long), h.Write("b", long)} {
				h.Contains(t, call(t, e, reply, rpc.CallFailed), cause)
			}
			call(t, e, h.Read("a"), rpc.CallCompleted)
			rewind := rpc.PlanParams{ThreadID: id, TurnID: turn, Scope: rpc.RewindFiles}
			h.Contains(t, e.Rewind(rewind).Files[0].Reason, cause)
			disk.expectOnly(h.Files{"a": "new\n", "linked": "old\n", "twin": "old\n"})

			mend()
			e.Rewind(rewind)
			disk.expectOnly(h.Files{"a": "old\n", "linked": "old\n", "twin": "old\n"})
		})
	}
}

func TestAFullDataDiskIsReportedRunsNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Mode: rpc.ModeFull, Files: h.Files{"a": "old\n"}, Settings: "auto_title = false", NoRace: true})
	p.Editor()
	p.Stop()
	disk := mount(t, p, p.WorkspaceDir()+"/store")
	inside := h.EditorConfig{Under: disk.enter}
	e := p.Editor(inside)
	id := e.Thread()
	e.Run(id, "first", fakemodel.Say("kept"))
	edit := h.Edit("a", "old", fmt.Sprintf("%x", noise(0, 5<<20))) // More than the log has reserved.
	edit.Hold = "full"
	turn := e.Start(id, "second", edit)
	p.Request(2)
	disk.fill()
	p.Model.Release("full")
	if end := e.Ended(turn); end.Failure == nil || end.Failure.Code != rpc.FailStorage {
		t.Errorf("the turn ended with %+v", end)
	}
	h.Contains(t, e.Exited().Stderr, "no space")
	p.Expect("a", "old\n")

	p.Stop()
	disk.free()
	disk.fill()
	if e, err := p.TryEditor(inside); err == nil {
		h.Contains(t, strings.Join(e.Texts(id), "|"), "first|kept||second")
	} else {
		h.Contains(t, err.Error(), "no space", "disk space")
	}

	disk.free()
	e = p.Editor(inside)
	h.Contains(t, strings.Join(e.Texts(id), "|"), "first|kept||second")
	e.Completed(h.Call(e, rpc.TurnResume, rpc.ThreadParams{ThreadID: id}).TurnID)
}

func TestInputOutputErrorsInTheWorkspaceAreNamedAndCostNoContent(t *testing.T) {
	for _, calls := range []string{"read", "/^renameat"} {
		t.Run(calls, func(t *testing.T) {
			t.Parallel()
			p := h.New(t, h.Config{Files: h.Files{"bad": "old\n", "good": "old\n"}})
			if err := exec.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
				t.Skipf("strace: %v", err)
			}
			e := p.Editor(h.EditorConfig{Under: []string{
				"strace", "-f", "-o", os.DevNull, "-P", p.Path("bad"), "-e", "trace=" + calls, "-e", "inject=" + calls + ":error=EIO",
			}})
			h.Contains(t, call(t, e, h.Edit("bad", "old", "new"), rpc.CallFailed), "bad", "input/output error")
			call(t, e, h.Edit("good", "old", "new"), rpc.CallCompleted)
			p.Stop()
			e.Exited()
			if got := fmt.Sprint(p.Files()); got != fmt.Sprint(h.Files{"bad": "old\n", "good": "new\n"}) {
				t.Errorf("the workspace holds %q", got)
			}
		})
	}
}
