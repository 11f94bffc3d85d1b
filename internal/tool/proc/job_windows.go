package proc

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Keeper starts each tree in a job object, which the system empties when its
// last handle closes, as it does when this process dies. The zero value is ready.
type Keeper struct{}

type handle struct{ job windows.Handle }

func (*Keeper) start(t *Tree) (err error) {
	if t.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return fmt.Errorf("create a job object: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		t.cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
		err = t.cmd.Start()
	}
	if err == nil {
		err = t.join()
	}
	if err != nil {
		t.release()
	}
	return err
}

func (t *Tree) join() error {
	var assign error
	err := t.cmd.Process.WithHandle(func(process uintptr) { assign = windows.AssignProcessToJobObject(t.job, windows.Handle(process)) })
	// A program that has already ended cannot join, and cannot be killed either.
	if err = errors.Join(err, assign); err != nil && t.cmd.Process.Kill() == nil {
		_ = t.cmd.Wait() // It was killed.
		return fmt.Errorf("put the program in a job object: %w", err)
	}
	return nil
}

// Bequeath is not offered, since nothing outlives this process.
func (*Keeper) Bequeath(_, _ string) (revoke func(), err error) { return nil, errors.ErrUnsupported }

// Close does nothing, since no process outlives its tree's job.
func (*Keeper) Close() {}

// Lingers reports false, since Release ends the whole job.
func (*Tree) Lingers() bool { return false }

func (t *Tree) release() { _ = windows.CloseHandle(t.job) }

func (t *Tree) stop() bool {
	_ = windows.TerminateJobObject(t.job, 1) // The job may be empty.
	<-t.exited
	return true
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
