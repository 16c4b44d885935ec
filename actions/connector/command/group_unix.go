//go:build unix

package command

import (
	"os/exec"
	"syscall"
)

// group is a program and the processes that it has started.
type group struct{ id int }

// start gives the program a process group of its own. It has no terminal either, so a password
// prompt fails at once, and Ctrl-C at the server does not break off a step.
func start(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

func (g group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (group) release() {}
