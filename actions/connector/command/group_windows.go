package command

import (
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

// group is a program and the processes that it has started.
type group struct {
	program *os.Process
	job     windows.Handle
}

// start puts the program in a job, which its children inherit. The program is running by then, so
// a failure to join must not pass for a failure to start; kill then reaches the program alone.
func start(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return group{}, err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return group{cmd.Process, job}, nil
}

func (g group) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.program.Kill()
}

func (g group) release() { _ = windows.CloseHandle(g.job) }
