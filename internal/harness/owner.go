package harness

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/agent-lsp/agent-lsp/rpc"
)

func (p *Project) workspaceDirs() []string {
	dirs, _ := filepath.Glob(filepath.Join(p.DataDir, "workspaces", "*"))
	return dirs
}

// WorkspaceDir returns the project's folder in the data folder, or "" before it
// has one. The store is in its subfolder "store".
func (p *Project) WorkspaceDir() string {
	for _, dir := range p.workspaceDirs() {
		if root, _ := os.ReadFile(filepath.Join(dir, "root")); string(root) == p.Root {
			return dir
		}
	}
	return ""
}

// Owner returns the process id of the project's owner, or 0 if none runs.
func (p *Project) Owner() int { return ownerOf(p.WorkspaceDir()) }

// ownerOf trusts a recorded id only while the lock is held, since ids are reused.
func ownerOf(dir string) int {
	data, err := os.ReadFile(filepath.Join(dir, "owner.json"))
	if dir == "" || err != nil {
		return 0
	}
	lock := flock.New(filepath.Join(dir, "owner.lock"))
	defer lock.Close()
	var owner struct {
		PID int `json:"pid"`
	}
	if free, err := lock.TryLock(); err != nil || free || json.Unmarshal(data, &owner) != nil {
		return 0
	}
	return owner.PID
}

// Kill ends the owner with SIGKILL. Its editors lose their connections: see [Editor.Restart].
func (p *Project) Kill() {
	p.T.Helper()
	if p.Owner() == 0 {
		p.T.Fatal("there is no owner to kill")
	}
	p.signal(p.Owner(), os.Kill)
}

// Stop ends the owner in order, as `agent-lsp stop` does, if one runs.
func (p *Project) Stop() {
	p.T.Helper()
	p.signal(p.Owner(), syscall.SIGTERM)
}

func (p *Project) signal(pid int, signal os.Signal) {
	p.T.Helper()
	if pid == 0 {
		return
	}
	process, err := os.FindProcess(pid)
	p.must(err)
	_ = process.Signal(signal)
	p.AwaitGone(pid)
}

// AwaitGone waits until a process has ended.
func (p *Project) AwaitGone(pid int) {
	p.T.Helper()
	p.Eventually("process "+strconv.Itoa(pid)+" has ended", func() bool { return !Alive(pid) })
}

// Alive reports whether a process runs. One that only waits to be reaped does not.
func Alive(pid int) bool {
	if _, err := os.Stat("/proc/self/task"); err != nil {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return len(state) > 0 && !strings.Contains(string(state), "Z")
	}
	// The first thread shows as a zombie while the others still hold files open.
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/stat")
	for _, thread := range threads {
		if stat, err := os.ReadFile(thread); err == nil && !strings.Contains(string(stat), ") Z ") {
			return true
		}
	}
	return false
}

// Log returns what the owners have logged, crash reports included.
func (p *Project) Log() string {
	var all strings.Builder
	for _, dir := range p.workspaceDirs() {
		data, _ := os.ReadFile(filepath.Join(dir, "log"))
		all.Write(data)
	}
	return all.String()
}

func (p *Project) finish() {
	defer p.removeScratch()
	defer p.Model.Close()
	defer p.checkLog()
	defer p.endProcesses()
	for _, violation := range p.Model.Violations() {
		p.T.Errorf("the model was sent a request that real ones refuse: %s", violation)
	}
	if _, err := os.Stat(p.Root); err == nil && !p.T.Failed() && !p.config.Damaged && p.WorkspaceDir() != "" {
		p.checkStore()
	}
}

func (p *Project) checkStore() {
	result, err := rpc.CheckResult{}, rpc.ErrClosed
	if e := p.editors[p.Root]; e != nil { // Under the race detector another process is much of a short test's time.
		result, err = Try(e, rpc.StoreCheck, rpc.Empty{})
	}
	if err != nil {
		result, err = Try(p.Editor(), rpc.StoreCheck, rpc.Empty{})
	}
	if err != nil || len(result.Problems) > 0 {
		p.T.Errorf("store/check: %q %v", result.Problems, err)
	}
}

func (p *Project) endProcesses() {
	for _, process := range p.processes {
		process.Kill()
		_ = process.Close()
	}
	for _, dir := range p.workspaceDirs() {
		p.signal(ownerOf(dir), syscall.SIGTERM)
	}
}

func (p *Project) checkLog() {
	log := p.Log()
	for _, sign := range []string{"WARNING: DATA RACE", "\ngoroutine ", "still closing"} {
		if strings.Contains(log, sign) {
			p.T.Errorf("the owner's log has %q", sign)
		}
	}
	if p.T.Failed() {
		p.T.Logf("the owner's log:\n%.12000s", log)
	}
}

func (p *Project) removeScratch() {
	_ = filepath.WalkDir(p.scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(p.scratch)
}
