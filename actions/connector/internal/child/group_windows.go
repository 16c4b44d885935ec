package child

import (
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

// Group is a program and the processes that it has started.
type Group struct {
	program *os.Process
	job     windows.Handle
}

// Start puts the program in a job, which its children inherit. The program is running by then, so
// a failure to join must not pass for a failure to start; Kill then reaches the program alone.
func Start(cmd *exec.Cmd) (Group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Group{}, err
	}
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return Group{}, err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return Group{cmd.Process, job}, nil
}

// Kill kills every process in the group.
func (g Group) Kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = g.program.Kill()
}

// Release forgets the group, and ends nothing.
func (g Group) Release() { _ = windows.CloseHandle(g.job) }
