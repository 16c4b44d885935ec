//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// Group is a program and the processes that it has started.
type Group struct{ id int }

// Start gives the program a process group of its own. It has no terminal either, so a password
// prompt fails at once, and Ctrl-C at the server does not break off a step.
func Start(cmd *exec.Cmd) (Group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Group{}, err
	}
	return Group{cmd.Process.Pid}, nil
}

// Kill kills every process in the group.
func (g Group) Kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

// Release forgets the group, and ends nothing.
func (Group) Release() {}
