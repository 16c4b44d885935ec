//go:build linux

package main

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/assent/assent/actions/tools"
)

//go:embed assent.yaml
var baseConfig string

const agentKey = "the benchmark's key"

// deployment is an installation, and the sink that counts its effects.
type deployment struct {
	url      string
	replicas []*replica
	sink     *httptest.Server
	client   *http.Client
	cookie   string

	orders, effects, calls atomic.Int64
}

type replica struct {
	dir, address string
	process      *exec.Cmd
}

func newDeployment(database string, replicas int) *deployment {
	return newDeploymentOf(baseConfig, database, replicas)
}

func newDeploymentOf(job, database string, replicas int) *deployment {
	d := &deployment{client: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	d.sink = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		d.effects.Add(1)
		fmt.Fprint(w, "done")
	}))
	for range replicas {
		free := must(net.Listen("tcp", "127.0.0.1:0"))
		defer free.Close()
		r := &replica{dir: must(os.MkdirTemp(workDir, "")), address: free.Addr().String()}
		d.replicas = append(d.replicas, r)
		d.url = "http://" + d.replicas[0].address
		config := fmt.Sprintf("%surl: %s\nlisten: %s\n", job, d.url, r.address)
		if database != "" {
			config += fmt.Sprintf("database: %q\n", database)
		}
		check(os.WriteFile(filepath.Join(r.dir, "assent.yaml"), []byte(config), 0o600))
	}
	return d
}

func (d *deployment) command(r *replica, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(workDir, "assent"), args...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "SINK="+d.sink.URL, "KEY_SHA256="+tools.KeyHash(agentKey))
	return cmd
}

func (d *deployment) start() {
	for i, r := range d.replicas {
		if i > 0 {
			r.shareKeys(d.replicas[0])
		}
		serverLog := must(os.Create(filepath.Join(r.dir, "log")))
		defer serverLog.Close()
		r.process = d.command(r, "serve")
		r.process.Stderr, r.process.SysProcAttr = serverLog, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		out := must(r.process.StdoutPipe())
		check(r.process.Start())
		for lines := bufio.NewScanner(out); !strings.Contains(lines.Text(), "Assent is running"); {
			if !lines.Scan() {
				log.Panicf("the server did not start: %s", must(os.ReadFile(serverLog.Name())))
			}
		}
		go io.Copy(io.Discard, out) //nolint:errcheck // it ends with the process
	}
	if d.cookie == "" {
		link := must(d.command(d.replicas[0], "invite", "ana@example.com").Output())
		d.signIn(strings.TrimPrefix(strings.TrimSpace(string(link)), d.url))
	}
}

func (d *deployment) stop() {
	d.client.CloseIdleConnections()
	for _, r := range d.replicas {
		check(r.process.Process.Signal(syscall.SIGTERM))
		check(r.process.Wait())
	}
}

func (r *replica) shareKeys(first *replica) {
	check(os.MkdirAll(filepath.Join(r.dir, "assent-data"), 0o700))
	for _, name := range []string{"assent-data/log.key", "assent-data/account.key"} {
		check(os.WriteFile(filepath.Join(r.dir, name), must(os.ReadFile(filepath.Join(first.dir, name))), 0o600))
	}
}

func (r *replica) proc(name string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", r.process.Process.Pid, name))))
}

func (r *replica) megabytes(field string) float64 {
	kibibytes := regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(r.proc("status"))[1]
	return must(strconv.ParseFloat(kibibytes, 64)) * 1024 / 1e6
}

// written returns the megabytes that the server has sent to the disk.
func (r *replica) written() float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(`\nwrite_bytes: (\d+)`).FindStringSubmatch(r.proc("io"))[1], 64)) / 1e6
}

func (r *replica) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	fields := strings.Fields(r.proc("stat"))
	return time.Duration(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14]))) * tick
}
