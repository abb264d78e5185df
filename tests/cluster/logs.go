package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Logs returns the last lines of every log of the cluster, those of deleted pods too, for the
// report of a failed test.
func (c *Cluster) Logs(lines int) string {
	var report strings.Builder
	state := os.DirFS(c.state)
	for _, pattern := range []string{"*.log", "pods/*/*.log"} {
		names, _ := fs.Glob(state, pattern)
		for _, name := range names {
			log, _ := fs.ReadFile(state, name)
			fmt.Fprintf(&report, "==> %s\n%s", name, lastLines(string(log), lines))
		}
	}
	return report.String()
}

// handler serves the parts of the kubelet's API that lie behind pods/portforward and pods/log. It does not follow a log.
func (k *kubelet) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /portForward/{namespace}/{pod}", k.forwardPort)
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		worker := k.findWorker(r.PathValue("namespace"), r.PathValue("pod"))
		if worker == nil {
			http.NotFound(w, r)
			return
		}
		query := r.URL.Query()
		log, err := worker.readLog(r.PathValue("container"), query.Get("previous") == "true")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if since, err := time.Parse(time.RFC3339, query.Get("sinceTime")); err == nil {
			log = linesSince(log, since)
		}
		if n, err := strconv.Atoi(query.Get("tailLines")); err == nil && n >= 0 {
			log = lastLines(log, n)
		}
		if n, err := strconv.Atoi(query.Get("limitBytes")); err == nil && n >= 0 {
			log = log[:min(n, len(log))]
		}
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, log)
	})
	return mux
}

// linesSince drops what was logged before a time. It goes by the controller's own time stamps, and
// takes a line that has none to be as old as the line before it.
func linesSince(log string, since time.Time) string {
	skipped := 0
	for line := range strings.Lines(log) {
		var entry struct{ TS time.Time }
		if json.Unmarshal([]byte(line), &entry) == nil && !entry.TS.Before(since) {
			break
		}
		skipped += len(line)
	}
	return log[skipped:]
}

// RotateLogs starts a new log file for each container. A kubelet serves only the current file, so
// all that has been logged until now is out of reach.
func (c *Cluster) RotateLogs() error {
	files, err := filepath.Glob(c.path("pods", "*", "*.log"))
	c.kubelet.mu.Lock()
	defer c.kubelet.mu.Unlock()
	for _, file := range files {
		log, readErr := os.ReadFile(file)
		c.kubelet.rotated[file], err = bytes.LastIndexByte(log, '\n')+1, errors.Join(err, readErr)
	}
	return err
}

func (k *kubelet) findWorker(namespace, name string) *podWorker {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, w := range k.workers {
		if w.pod.Namespace == namespace && w.pod.Name == name {
			return w
		}
	}
	return nil
}

func (w *podWorker) readLog(container string, previous bool) (string, error) {
	w.statusMu.Lock()
	status := w.status
	w.statusMu.Unlock()
	if container != controllerName {
		status.log, status.previousLog = "", ""
	}

	path, subject := status.log, fmt.Sprintf("container %q in pod %q", container, w.pod.Name)
	if previous {
		path = status.previousLog
	}
	w.mu.Lock()
	rotatedAt := w.rotated[path]
	w.mu.Unlock()
	switch {
	case path != "":
		log, err := os.ReadFile(path)
		return string(log[min(rotatedAt, len(log)):]), err
	case previous:
		return "", errors.New("previous terminated " + subject + " not found")
	case status.State.Waiting != nil:
		return "", errors.New(subject + " is waiting to start: " + status.State.Waiting.Reason)
	default:
		return "", nil
	}
}
