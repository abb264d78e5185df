package stack

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"k8s.io/klog/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
)

func init() {
	// client-go would print each request that the end of a test cuts short.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	// Pulumi's SDK sends the standard logger nowhere, and with it the errors of the commands here.
	log.SetOutput(os.Stderr)
}

// Lab is a cluster and a chart repository in a temporary folder.
type Lab struct {
	Cluster    *cluster.Cluster
	Repository *Repository
	Dir        string
}

// StartLab starts a lab. The caller stops it.
func StartLab(ctx context.Context, options cluster.Options) (_ *Lab, err error) {
	lab := &Lab{}
	defer func() {
		if err != nil {
			lab.Stop()
		}
	}()
	if lab.Dir, err = os.MkdirTemp("", "awslbc-"); err != nil {
		return nil, err
	}
	if lab.Repository, err = ServeChart(ctx, filepath.Join(lab.Dir, "charts")); err != nil {
		return nil, err
	}
	lab.Cluster, err = cluster.Start(ctx, options)
	return lab, err
}

// Stop ends the lab and removes its files.
func (l *Lab) Stop() {
	if l.Cluster != nil {
		l.Cluster.Stop()
	}
	if l.Repository != nil {
		l.Repository.Close()
	}
	_ = os.RemoveAll(l.Dir)
}

// NewStack makes a stack whose ambient cluster and default chart repository are the lab's.
func (l *Lab) NewStack(ctx context.Context) (*Stack, error) {
	root, rootErr := os.MkdirTemp(l.Dir, "stack-")
	s, err := New(ctx, root, map[string]string{"KUBECONFIG": l.Cluster.Kubeconfig, "AWSLBC_CHART_REPOSITORY": l.Repository.URL})
	return s, errors.Join(rootErr, err)
}
