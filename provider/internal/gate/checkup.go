package gate

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/awscheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/rollout"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/webhook"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// A checkup is what the gates need to know of an install that is well. The engine compares the gates
// one after another, and each has round trips to make. So a run that has changed nothing so far makes
// them all at once, while the providers start.
//
// It can only spare a gate its reads. Once it finds anything amiss, or the run has a step in the
// install, it counts for nothing, and each gate looks for itself.
type checkup struct {
	webhooks webhook.Configs
	// cluster is the snapshot for install.Finish.
	cluster install.Snapshot
	// pods are nil if the pods' template names no role.
	pods []awscheck.Pod
}

// errAmiss ends a checkup early. The gate that finds the same has the words for it.
var errAmiss = errors.New("the install is not well")

// StartCheckup begins one if the run calls for it. Call it after Guard, with the client that took the Snapshot.
func (s *Session) StartCheckup(ctx context.Context, c *kube.Client, shared Shared, id string) {
	if !s.Updates() || s.changing.Load() || s.Snapshot == nil || s.Snapshot.Running == nil {
		return
	}
	r := &run{Client: c, Guarded: *shared.Install, Settings: shared.Settings, session: s}
	r.stack = install.Stack{ID: id, Cluster: r.Cluster, Was: &r.Names}
	result := sync.OnceValue(func() *checkup { return checkUp(ctx, r) })
	s.checkup.Store(&result)
	go result()
}

// checkedUp waits for the checkup, and returns nil unless it counts.
func (s *Session) checkedUp() *checkup {
	result := s.checkup.Load()
	if result == nil || s.changing.Load() {
		return nil
	}
	return (*result)()
}

func checkUp(ctx context.Context, r *run) *checkup {
	found, running := &checkup{}, r.session.Snapshot.Running
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		health, err := rollout.Examine(ctx, r.Client, r.Names, running)
		if health != (rollout.Health{}) {
			return errAmiss
		}
		return err
	})
	group.Go(func() (err error) {
		if found.webhooks, err = webhook.Read(ctx, r.Client, r.manifest()); err != nil {
			return err
		}
		silence, err := found.webhooks.Silence(ctx, r.Client)
		if silence != "" {
			return errAmiss
		}
		return err
	})
	group.Go(func() error {
		found.cluster = install.Observe(ctx, r.Client, r.request(install.Finish))
		return found.cluster.Err
	})
	if r.AWSCheck != AWSOff && namesRole(running) {
		group.Go(func() (err error) {
			found.pods, err = readCredentials(ctx, r.Client, running)
			return err
		})
	}
	if group.Wait() != nil {
		return nil
	}
	return found
}
