//go:build linux

package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "AGENT_LSP_BENCH_ISOLATED"

// isolate returns only in a network namespace that has loopback alone. Anywhere
// else it runs this program again in a new one, and exits as that does.
func isolate() {
	if os.Getenv(isolatedVariable) == "" {
		os.Exit(runIsolated())
	}
	links := must(net.Interfaces())
	expect(len(links) == 1 && links[0].Flags&net.FlagLoopback != 0,
		"peers run only where there is no network but loopback, and this namespace has more; unset AGENT_LSP_PEERS to run without them")
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
	defer unix.Close(socket)
	request := must(unix.NewIfreq(links[0].Name))
	request.SetUint16(unix.IFF_UP)
	check(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func runIsolated() (status int) {
	cmd := exec.Command(must(os.Executable()), os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	err := cmd.Run()
	_, ran := errors.AsType[*exec.ExitError](err)
	expect(err == nil || ran, "make a network namespace for the peers: %v; allow user namespaces, or unset AGENT_LSP_PEERS", err)
	return cmd.ProcessState.ExitCode()
}
