package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A guard sees to it that no step of a run goes unjudged. The preflight gate judges the whole change,
// but --target or --exclude can leave it out, and it never sees what a transform does. So each write
// and each other gate asks here first. Only a step is refused: a run that passes over the component
// is never stopped for what the component would have done.
type guard struct {
	mutex sync.Mutex
	// shared and log reach the cluster. shared is nil while there is none, or the inputs are not known.
	shared *Shared
	log    kube.Logger
	// change is the question for install.Up, with the steps so far.
	change *install.Request
	// cluster is what that was passed on, or nil, and outcome a digest of the last outcome that was passed.
	cluster *install.Snapshot
	outcome string
	// refused ends the run, so that steps which run side by side give the reason once.
	refused bool
}

// ErrRefused is for the steps that come after a refusal.
var ErrRefused = errors.New("the change has been refused")

// Guard has the session judge steps from now on. Call it once the preflight gate is registered, with
// that gate's inputs, ID and outputs.
func (s *Session) Guard(shared Shared, args PreflightArgs, id string, outputs Outputs, preview bool, log kube.Logger) {
	g := &s.guard
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if preview && g.change != nil && g.cluster == nil {
		// The preflight gate has said that this preview cannot read the cluster.
		return
	}
	g.shared, g.log = &shared, log
	if g.change != nil {
		return
	}

	// The gate has not run. Only each step's own write shows what this run changes.
	r := &run{Guarded: *shared.Install, Settings: shared.Settings, session: s, preview: preview}
	r.stack = install.Stack{
		ID: id, Cluster: outputs.Cluster, Was: &args.Names, WasRendered: args.rendered(),
		Standing: outputs.Standing, LastTeardown: r.Teardown,
	}
	if outputs.Cluster == "" {
		// An earlier release's gate does not say which entries it has had.
		r.stack.Standing = r.Allow
	}
	if s.Snapshot != nil && s.Snapshot.Records.ByID(id) != nil {
		r.stack.Was = &s.Snapshot.Records.ByID(id).Names
	}
	g.change = new(args.ask(r, install.Up))
}

// passed notes that install.Up has let the change begin. The caller holds the mutex.
func (g *guard) passed(cluster install.Snapshot) {
	if !g.change.Preview {
		// From here on the run is like the retry of one that has begun.
		g.change.Cluster = cluster.UID
		if g.change.Was == nil {
			g.change.Was = &g.change.Install.Names
		}
	}
	g.cluster = &cluster
	g.outcome = manifest.Digest(install.Foresee(*g.change, cluster))
}

// Blind ends the judging, at a preview that does not know what a write would do.
func (s *Session) Blind() {
	s.guard.mutex.Lock()
	defer s.guard.mutex.Unlock()
	s.guard.shared = nil
}

// Admit returns nil if the step may be made.
func (s *Session) Admit(ctx context.Context, step install.Step) error {
	s.changing.Store(true)
	g := &s.guard
	g.mutex.Lock()
	defer g.mutex.Unlock()
	switch {
	case g.shared == nil:
		return nil
	case g.refused:
		return ErrRefused
	}

	earlier := g.change.Steps
	g.change.Steps = append(slices.Clip(earlier), step)
	err := s.judge(ctx, step)
	g.refused = errors.As(err, &refusal{})
	if err == nil || g.refused {
		return err
	}
	g.change.Steps = earlier
	if !g.change.Preview {
		return err
	}
	if !s.WarnOfPermissions(ctx, g.log, err) {
		g.log.Warn(fmt.Sprintf("the checks will run at `up`, because this preview could not run them: %v", err))
	}
	g.shared = nil
	return nil
}

// judge asks nothing of the cluster for a step that leads where the change was judged to.
func (s *Session) judge(ctx context.Context, step install.Step) error {
	g := &s.guard
	foreseen := func() string { return manifest.Digest(install.Foresee(*g.change, *g.cluster)) }
	if g.cluster != nil && foreseen() == g.outcome && !step.TouchesAdmission() {
		return nil
	}
	r, err := s.connect()
	if err != nil {
		return err
	}
	if g.cluster == nil {
		cluster, err := begin(ctx, r, *g.change)
		if err != nil {
			return r.Explain(ctx, err)
		}
		g.passed(cluster)
		if !step.TouchesAdmission() {
			return nil
		}
	}
	req := *g.change
	req.Command, req.Judged = install.Write, foreseen() == g.outcome
	plan, _, err := r.decide(ctx, req)
	if err == nil {
		r.announce(plan)
		g.outcome = foreseen()
	}
	return err
}

// connect returns a run that is no gate's. The caller holds the guard's mutex.
func (s *Session) connect() (*run, error) {
	g := &s.guard
	c, err := kube.Connect(g.shared.Connection.Target, g.change.Preview, g.log)
	if err != nil {
		return nil, err
	}
	c.Labels = s.Labels
	r := &run{Client: c, Guarded: *g.shared.Install, Settings: g.shared.Settings, session: s, preview: g.change.Preview}
	r.ID = g.change.ID
	return r, nil
}

// FollowRollout does the rollout gate's work if a flag has left that gate out. Call it after that
// gate, in a run that has written the Deployment: pods that stop with nobody watching refuse requests.
func (s *Session) FollowRollout(ctx context.Context) error {
	g := &s.guard
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.shared == nil || g.change.Preview || s.followed.Load() || s.Err() != nil {
		return nil
	}
	r, err := s.connect()
	if err != nil {
		return err
	}
	return r.Explain(ctx, passRollout(ctx, r, RolloutArgs{}, nil))
}
