//go:build !unix

package adapter

import "os/exec"

// Without process groups, only the adapter itself is killed.

func isolate(*exec.Cmd)   {}
func killGroup(*exec.Cmd) {}
