package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/crd"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// sessions holds each Session under the URNs of its gates.
var sessions sync.Map

// A Session joins a component to its gates for one run of the program. They share a process, and
// this holds what is true of that run only, and so is not for the state.
type Session struct {
	// Snapshot is the cluster as the component found it, or nil.
	Snapshot *install.Snapshot
	// Teardown is the program's policy, or nil if that is unknown. A delete is given only the inputs
	// in state, also under `destroy --run-program`.
	Teardown *holders.Settings
	// Connection is the program's, with the credentials that it has made for this run.
	Connection *kube.Connection
	// Namespace is the controller's.
	Namespace string
	// Labels are those that the inputs give every object.
	Labels map[string]string
	// Takeover is what the component has found of an install to adopt.
	Takeover install.Takeover
	// CertificateEnding says that the provided certificate is in its last stretch.
	CertificateEnding bool

	// Writes has the steps that may be writing now.
	Writes Writes

	guard guard
	// checkup, if there is one, waits for the checkup's result.
	checkup atomic.Pointer[func() *checkup]
	// said holds the notices that have been printed.
	said sync.Map

	mutex     sync.Mutex
	olderCRDs bool
	// confirm, if there is one, is the part of the preflight gate's work that must wait until the state has that gate.
	confirm func(context.Context) error
	failed  string
	// adopting holds from the start of an attempt at an adoption until its commit, and committed from then on.
	adopting, committed atomic.Bool
	// changing says that this run has a step in the install, and asleep that it has none and has found that no pod can run.
	changing, asleep atomic.Bool
	// unexamined says that a preview has warned that it cannot check the controller's health.
	unexamined atomic.Bool
	// followed says that the rollout gate has taken part in this run.
	followed atomic.Bool
	// sawLeader says that the rollout gate has seen one of the pods lead.
	sawLeader atomic.Bool
	// compared says that the engine has compared a gate with the program's inputs.
	compared atomic.Bool
	// refreshed says that it has refreshed that gate first.
	refreshed atomic.Bool
}

// Refreshed reports whether this run has --refresh. Ask after the preflight gate.
func (s *Session) Refreshed() bool { return s.refreshed.Load() }

// Updates reports whether this run is an `up`, or its preview, that takes in the install. Ask after the preflight gate.
func (s *Session) Updates() bool { return s.compared.Load() }

// Join makes a gate part of the session. Call it before registering the gate.
func (s *Session) Join(gate resource.URN) { sessions.Store(string(gate), s) }

// sessionOf returns an empty session if the program has not run, or no longer has the gate.
func sessionOf(gate string) *Session {
	s, _ := sessions.LoadOrStore(gate, &Session{})
	return s.(*Session)
}

// renewed returns a stored connection with the program's credentials, if the program has run. A
// refresh or a delete is given only the inputs in state, whose token may have expired.
func (s *Session) renewed(stored *kube.Connection) *kube.Connection {
	if s.Connection.SameCluster(stored) {
		return s.Connection
	}
	return stored
}

// MayDowngrade reports whether this run may put older CRDs over newer ones. Ask after the preflight gate.
func (s *Session) MayDowngrade() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.olderCRDs || slices.Contains(install.FromEnvironment().AllowedOnce, crd.AllowDowngrade)
}

func (s *Session) began(olderCRDs bool, confirm func(context.Context) error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.olderCRDs, s.confirm = olderCRDs, confirm
}

// Confirm makes a new install's lock final, and begins an attempt at an adoption. Call it once the engine has recorded the preflight gate.
func (s *Session) Confirm(ctx context.Context) error {
	s.mutex.Lock()
	confirm := s.confirm
	s.mutex.Unlock()
	if confirm == nil {
		return nil
	}
	return confirm(ctx)
}

func (s *Session) noteFailure(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.failed = cmp.Or(s.failed, name)
}

// Err is for the component to return. A failed step does not fail it, and under --continue-on-error
// only its own failure keeps the engine from deleting what the program no longer has.
func (s *Session) Err() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failed == "" {
		return nil
	}
	return fmt.Errorf("%s has failed, so the run stops before it deletes anything", s.failed)
}
