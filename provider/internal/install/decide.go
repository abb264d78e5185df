// Package install is the model of an install. Observe reads a cluster into a Snapshot, and Decide
// says what a command may do there. The gates carry that plan out.
//
// Pulumi never deletes the component's objects: two of its resources can stand for one object, and
// deleting the old one would delete what the new one owns. Only a plan deletes, and only with proof.
package install

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
)

// Decision is the install's state, and either a plan or a refusal.
type Decision struct {
	State  State
	Reason string
	Plan
	Refusal error
}

// Decide says what a command will do. It reads and writes nothing.
func Decide(req Request, cluster Snapshot) Decision {
	s := situationOf(req, cluster)
	state, reason := s.identify()
	plan, refusal := s.decide(state, reason)
	if refusal != nil {
		plan = Plan{}
	}
	return Decision{State: state, Reason: reason, Plan: plan, Refusal: refusal}
}

func (s situation) decide(state State, reason string) (Plan, error) {
	if state == Unknown {
		return Plan{}, s.cluster.Err
	}
	// Register and Refresh are exempt: neither writes anything, and Register does not know the install's ID.
	if err := s.checkUnreadable(); err != nil && s.Command != Register && s.Command != Refresh {
		return Plan{}, err
	}
	if state == AnotherCluster && slices.Contains([]Command{Up, Write, Finish, Refresh}, s.Command) {
		return Plan{}, refuseWrongCluster(reason, "pulumi up --refresh")
	}

	switch s.Command {
	case Register:
		return s.planPlacement()

	case Compare:
		if state == AnotherCluster && s.Retargeted {
			return s.planMove(), nil
		}
		// Whatever Up would refuse or repair is a reason for it to run.
		if state == AnotherCluster || state == SomeoneElses {
			return Plan{Drift: reason}, nil
		}
		return Plan{Drift: s.drift(), Notices: s.missingClass(nil)}, nil

	case Depart:
		if state == AnotherCluster || state == SomeoneElses {
			return Plan{}, nil
		}
		return Plan{}, s.checkDeparture()

	case Up:
		if err := s.check(); err != nil {
			return Plan{}, err
		}
		return s.planBegin(), nil

	case Write:
		if state == SomeoneElses {
			return Plan{}, fmt.Errorf("%s is not written, because the install is someone else's: %s", s.step().Ref, reason)
		}
		err := errors.Join(s.checkTrust(), s.checkLife(), s.checkDefaultClass())
		if s.Judged {
			return Plan{Notices: s.noSpareNode()}, err
		}
		return Plan{Notices: append(s.noSpareNode(), s.accepted()...)}, errors.Join(err, s.checkNeighbours(), s.checkOutcome())

	case Recreate:
		if state == AnotherCluster || state == SomeoneElses {
			return Plan{}, nil
		}
		return s.planRecreate(), nil

	case Finish:
		if err := s.checkWhole(); err != nil {
			return Plan{}, err
		}
		return s.planFinish(), nil

	case Abort:
		if state == BeingAdopted && s.reversible() {
			return s.planUndo(), nil
		}
		return Plan{}, nil

	case Refresh:
		return Plan{}, nil

	case Destroy:
		switch {
		case s.replaced():
			return Plan{}, nil
		case state == AnotherCluster && s.clusterIsGone():
			return Plan{Notices: []string{"nothing is deleted, as " + allowClusterGone + " allows: " + reason}}, nil
		case state == AnotherCluster:
			return Plan{}, refuseWrongCluster(reason, "pulumi destroy")
		case state == BeingAdopted && s.reversible():
			return s.planUndo(), nil
		case s.terms().Policy == holders.PolicyHandOver && s.canBeHandedOver() && (s.ownsPods() || s.Unretained):
			return s.planHandOver()
		case s.Unretained:
			return s.planUnretained()
		case state == SomeoneElses && !s.ownsPods():
			// The load balancers are those of the other owner's controller.
			return s.planRemoval(), nil
		case state == Absent, s.podsRemoved():
			return s.planAfterPods(), nil
		}
		return s.planTeardown()
	}
	return Plan{}, fmt.Errorf("unknown command %d", s.Command)
}

// check returns every reason to refuse an `up`.
func (s situation) check() error {
	req, cluster := s.Request, s.cluster
	// Any other refusal would give a false cause for what is only not gone yet.
	if err := s.checkTerminating(); err != nil {
		return err
	}
	return errors.Join(
		checkVersion(cluster.Version),
		withInputs(s.checkOwners(), s.checkNeighbours(), req, cluster),
		s.checkAccountRole(),
		s.checkRoleLocation(),
		s.checkAdoption(),
		checkGateways(req, cluster),
		s.checkRunning(),
		s.checkDefaultClass(),
		s.checkOutcome())
}

// checkOutcome returns the reasons that depend on the pods' flags and the classes, and so may
// show only in a step: a transform can change them, and a flag can leave part of them out.
func (s situation) checkOutcome() error {
	return errors.Join(s.checkBalancers(), s.checkClusterName(), s.checkGatewayGates())
}
