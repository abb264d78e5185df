package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

// startTimeout is generous because builds and other clusters compete for the CPU.
const startTimeout = 5 * time.Minute

// A process is a child that cannot outlive this program.
type process struct {
	name string
	log  string
	cmd  *exec.Cmd
	// done is closed when the process has exited.
	done chan struct{}
}

// startProcess runs a tool with only the given environment, so that nothing of the user's, such
// as AWS credentials, reaches it.
func startProcess(tool string, args, env []string, log string) (*process, error) {
	return startProcessOn("", tool, args, env, log)
}

// startProcessOn is startProcess under a host name of its own, if there is one and this machine allows it.
func startProcessOn(host, tool string, args, env []string, log string) (*process, error) {
	path, err := toolchain.Bin(tool)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer output.Close()

	group, endGroup, err := newProcessGroup()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	if host != "" && SetsHostNames() {
		cmd = commandOn(host, path, args...)
	}
	// Collecting garbage less often trades memory for a faster start.
	cmd.Env = append([]string{"GOGC=300"}, env...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := cmd.Start(); err != nil {
		endGroup()
		return nil, err
	}

	p := &process{name: tool, log: log, cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		_ = cmd.Wait()
		endGroup()
	}()
	return p, nil
}

// SetsHostNames reports whether each pod's process has the pod's host name. Where a user may not make
// namespaces, as on macOS and in many containers, all have this machine's.
var SetsHostNames = sync.OnceValue(func() bool {
	probe := commandOn("probe", "true")
	probe.Env = []string{}
	return probe.Run() == nil
})

// commandOn runs a program in a UTS namespace, which a user namespace lets anyone make. Each step
// replaces the one before, so signals reach the program itself.
func commandOn(host, path string, args ...string) *exec.Cmd {
	wrapper := []string{"--map-root-user", "--uts", "/bin/sh", "-c", `hostname "$0" && exec "$@"`, host, path}
	return exec.Command("unshare", append(wrapper, args...)...)
}

// newProcessGroup starts a shell that kills its own group when its input closes. The kernel
// closes that pipe however this program dies, on macOS too, which has no parent-death signal.
func newProcessGroup() (id int, end func(), err error) {
	leader := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return 0, nil, err
	}
	if err := leader.Start(); err != nil {
		return 0, nil, err
	}
	return leader.Process.Pid, func() {
		_ = lifeline.Close()
		_ = leader.Wait()
	}, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// terminate asks the process to stop, and kills it if it has not by the time the context ends.
func (p *process) terminate(ctx context.Context) {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-ctx.Done():
		p.kill()
	}
}

// exitCode reports death by a signal as container runtimes do. It is valid once done is closed.
func (p *process) exitCode() int32 {
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int32(status.Signal())
	}
	return int32(p.cmd.ProcessState.ExitCode())
}

// await polls until ready returns nil. It gives up, with the end of the log, if the process exits.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-p.done:
			err = fmt.Errorf("exited with code %d", p.exitCode())
		case <-ctx.Done():
			err = fmt.Errorf("did not get ready (%w): %w", ctx.Err(), err)
		}
		log, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s %w; its log ends:\n%s", p.name, err, lastLines(string(log), 15))
	}
}

// logged returns a check that the process has written the text.
func (p *process) logged(text string) func(context.Context) error {
	return func(context.Context) error {
		log, err := os.ReadFile(p.log)
		if err == nil && !strings.Contains(string(log), text) {
			err = fmt.Errorf("it has not logged %q", text)
		}
		return err
	}
}

// answers returns a check that a GET of the URL succeeds.
func answers(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		_, err = send(client, req)
		return err
	}
}

// send returns the body of a reply, or an error for any status but 200.
func send(client *http.Client, req *http.Request) ([]byte, error) {
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", req.Method, req.URL, resp.Status, body)
	}
	return body, err
}

func lastLines(text string, n int) string {
	lines := strings.SplitAfter(text, "\n")
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines[max(0, len(lines)-n):], "")
}

// sleep reports whether the whole duration passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
