package proc

import (
	"bytes"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB of sys/proc.h

func processes() []process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for _, info := range infos {
		pid := int(info.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && pid > 0 && info.Proc.P_stat != zombie {
			all = append(all, process{pid, int(info.Eproc.Ppid), session, info.Proc.P_starttime.Nano()})
		}
	}
	return all
}

func marked(pid int, mark string) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte(mark+"\x00"))
}
