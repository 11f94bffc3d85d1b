package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"time"
)

// Process is a running agent-lsp. Reading and writing it reach its stdio, and
// closing it closes both.
type Process struct {
	Stdin, Stdout *os.File

	p      *Project
	cmd    *exec.Cmd
	stderr bytes.Buffer
	exited chan struct{}
}

// Start starts a prepared command, which is killed if it outlasts the test.
func (p *Project) Start(cmd *exec.Cmd) *Process {
	p.T.Helper()
	stdin, toStdin, err := os.Pipe()
	p.must(err)
	defer stdin.Close()
	fromStdout, stdout, err := os.Pipe()
	p.must(err)
	defer stdout.Close()
	proc := &Process{Stdin: toStdin, Stdout: fromStdout, p: p, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &proc.stderr
	p.must(cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(proc.exited)
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.processes = append(p.processes, proc)
	return proc
}

func (proc *Process) Read(data []byte) (int, error)  { return proc.Stdout.Read(data) }
func (proc *Process) Write(data []byte) (int, error) { return proc.Stdin.Write(data) }

// Close closes the process's stdio.
func (proc *Process) Close() error { return errors.Join(proc.Stdin.Close(), proc.Stdout.Close()) }

// PID returns the process's id.
func (proc *Process) PID() int { return proc.cmd.Process.Pid }

// Kill ends the process with SIGKILL.
func (proc *Process) Kill() {
	_ = proc.cmd.Process.Kill()
	<-proc.exited
}

// Exited waits for the process to end by itself. The result has no Stdout.
func (proc *Process) Exited() Output {
	proc.p.T.Helper()
	select {
	case <-proc.exited:
	case <-time.After(Timeout):
		proc.p.T.Fatalf("timed out waiting for %v to exit", proc.cmd.Args)
	}
	return Output{Stderr: proc.stderr.String(), Code: proc.cmd.ProcessState.ExitCode()}
}
