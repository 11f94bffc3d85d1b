//go:build linux

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a running agent. Reading and writing it reach its stdio.
type process struct {
	io.Reader
	io.WriteCloser
	cmd *exec.Cmd
}

func spawn(cmd *exec.Cmd) *process {
	p := &process{must(cmd.StdoutPipe()), must(cmd.StdinPipe()), cmd}
	check(cmd.Start())
	return p
}

// end gives the process some time to save its state. With all, it then kills what that had started.
func (p *process) end(all bool) {
	var started []*os.Process
	for _, pid := range p.family()[1:] {
		if child, err := os.FindProcess(pid); err == nil && all { // A pidfd, which no later process can answer to.
			started = append(started, child)
		}
	}
	_ = p.Close()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(3*time.Second, func() { _ = p.cmd.Process.Kill() }).Stop()
	_ = p.cmd.Wait()
	for _, child := range started {
		_ = child.Kill()
	}
}

// family lists the process and its descendants. An owner is the child of the client that started it.
func (p *process) family() []int {
	children := map[int][]int{}
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		pid := must(strconv.Atoi(filepath.Base(dir)))
		parent := status(pid, "PPid")
		children[parent] = append(children[parent], pid)
	}
	family := []int{p.cmd.Process.Pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}

// megabytes sums resident memory over the family. Pages that they share count once for each.
func (p *process) megabytes() (sum float64) {
	for _, pid := range p.family() {
		sum += float64(status(pid, "VmRSS")) / 1024
	}
	return sum
}

// programs lists the files that the family runs.
func (p *process) programs() (paths []string) {
	for _, pid := range p.family() {
		if path, err := os.Readlink(procPath(pid, "exe")); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// uncache leaves a program as after a boot. The kernel maps whole runs of cached pages, which
// are long in a file that was just written, and would add up to half to resident memory.
func uncache(path string) {
	f := must(os.Open(path))
	defer f.Close()
	check(f.Sync())
	check(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// status returns a number from a process's status, or 0 once the process has gone.
func status(pid int, field string) int {
	text, _ := os.ReadFile(procPath(pid, "status"))
	return numberAfter(string(text), "\n"+field+":")
}

// numberAfter returns the number that follows the last label, or 0.
func numberAfter(text, label string) int {
	at := strings.LastIndex(text, label)
	if at < 0 {
		return 0
	}
	rest := strings.TrimSpace(text[at+len(label):])
	n, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return n
}

func cpuTime(pid int) (sum time.Duration) {
	for _, path := range must(filepath.Glob(procPath(pid, "task/*/schedstat"))) {
		sum += time.Duration(must(strconv.Atoi(strings.Fields(read(path))[0])))
	}
	return sum
}

func procPath(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }
