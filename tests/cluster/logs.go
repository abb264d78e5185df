package cluster

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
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

// logsHandler serves the part of the kubelet's API that lies behind pods/log. It does not follow.
func (k *kubelet) logsHandler() http.Handler {
	mux := http.NewServeMux()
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
	switch {
	case path != "":
		log, err := os.ReadFile(path)
		return string(log), err
	case previous:
		return "", errors.New("previous terminated " + subject + " not found")
	case status.State.Waiting != nil:
		return "", errors.New(subject + " is waiting to start: " + status.State.Waiting.Reason)
	default:
		return "", nil
	}
}
