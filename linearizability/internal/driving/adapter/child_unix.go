//go:build unix

package adapter

import (
	"os/exec"
	"syscall"
)

// isolate gives the program a process group of its own, so that its children can
// be found, and so that Ctrl-C reaches only the driver.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// killGroup kills whatever is left in the program's process group.
func killGroup(cmd *exec.Cmd) { syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
