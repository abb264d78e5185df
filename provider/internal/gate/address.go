package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate/address"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

// AddressType is the type of a LoadBalancer's one child.
const AddressType = "awslbc:gate:Address"

// addressGate waits for an object's address. It belongs to no install and owns nothing, so it has no Kind.
type addressGate struct{}

// AddressSettings change how it works, and are no reason to run.
type AddressSettings struct {
	TimeoutSeconds int64 `json:"timeoutSeconds"`
	// Allowed says that the load balancer may be replaced.
	Allowed bool `json:"allowed,omitempty"`
}

// EncodeAddress returns the gate's inputs. subject is an address.Subject as a prop tree, with its marks.
func EncodeAddress(connection *kube.Connection, settings AddressSettings, subject map[string]any) Stored {
	return newStored(reasons{
		onChange: "waits until the controller has reconciled the object, and reads its address",
		onDrift:  "reads the address again, since the object no longer has the one in the state",
	}, connection, settings, subject)
}

// addressInputs are those inputs. One that is unknown in any part is nil.
type addressInputs struct {
	Connection *kube.Connection `json:"connection"`
	Settings   AddressSettings  `json:"settings"`
	Subject    *address.Subject `json:"subject"`
}

func decodeAddress(call Call) (old, now addressInputs, err error) {
	err = errors.Join(call.Old.decode(&old), call.New.decode(&now))
	return old, now, err
}

// Diff costs one read. It goes by the live object, since a Service's metadata says nothing of its spec.
func (addressGate) Diff(ctx context.Context, call Call) (Verdict, error) {
	old, now, err := decodeAddress(call)
	switch {
	case err != nil || call.Offline:
		return Same, err
	case now.Subject == nil || now.Connection == nil || old.Subject == nil || call.OldOutputs.Address == nil:
		return Update, nil
	case now.Connection.RenderOnly:
		return Same, nil
	}

	c, err := kube.Connect(now.Connection.Target, call.Preview, call.Log)
	var live *address.Object
	if err == nil {
		live, err = address.Read(ctx, c, *now.Subject)
		err = c.Explain(ctx, err)
	}
	changed := !now.Subject.Is(*old.Subject)
	switch {
	case err != nil && (call.Preview || skipped(call, now.Connection, err)):
		return updateIf(changed), nil
	case err != nil:
		return Same, err
	case live == nil || live.Address() != *call.OldOutputs.Address:
		return Update, nil
	}
	// A preview has not written the change. After a refresh the metadata has only caught up.
	return updateIf(changed && !now.Subject.Is(live.Subject())), nil
}

func (addressGate) Reason(call Call) string {
	if old, now, _ := decodeAddress(call); old.Subject != nil && now.Subject != nil && now.Subject.Is(*old.Subject) {
		return onDrift
	}
	return onChange
}

func (addressGate) Pass(ctx context.Context, call Call) (*Outputs, error) {
	old, now, err := decodeAddress(call)
	switch {
	case err != nil || now.Subject == nil || now.Connection == nil:
		return nil, err
	case now.Connection.RenderOnly:
		call.Log.Warn("the Kubernetes provider only renders YAML, so there is no load balancer, and the outputs are empty")
		return &Outputs{Address: &address.Address{}}, nil
	}
	c, err := kube.Connect(now.Connection.Target, call.Preview, call.Log)
	var found *address.Address
	switch {
	case err != nil:
	case call.Preview:
		found, err = foreseeAddress(ctx, c, old, now)
		err = c.Explain(ctx, err)
	default:
		found, err = awaitAddress(ctx, c, now, call.OldOutputs.Address)
		err = c.Explain(ctx, err)
	}

	switch {
	case err == nil:
		return &Outputs{Address: found}, nil
	case skipped(call, now.Connection, err):
		return &call.OldOutputs, nil
	case !call.Preview:
		// A return to the last good object must be waited for too.
		return nil, Unfinished{err}
	case errors.As(err, &refusal{}):
		return nil, err
	}
	call.Log.Warn(fmt.Sprintf("this preview could not check whether the load balancer would be replaced: %v", err))
	return nil, nil
}

// foreseeAddress returns the address that the object will keep, or nil if it is to get a new one.
func foreseeAddress(ctx context.Context, c *kube.Client, old, now addressInputs) (*address.Address, error) {
	live, err := address.Read(ctx, c, *now.Subject)
	if live == nil && err == nil && old.Subject != nil {
		// The program replaces the object with one of another name.
		live, err = address.Read(ctx, c, *old.Subject)
	}
	if live == nil || live.Address().Hostname == "" {
		return nil, err
	}

	why, err := address.Replaced(ctx, c, live, live.After(old.Subject, *now.Subject))
	if why == "" || err != nil {
		return new(live.Address()), err
	}
	report := risk.Finding{Kind: live.Kind, Name: live.Subject().Ref().ID(), Address: live.Address().Hostname, Fate: risk.Replaced, Reason: why}
	if !now.Settings.Allowed && !slices.Contains(install.FromEnvironment().AllowedOnce, risk.Consent) {
		return nil, refusal{fmt.Errorf("this change takes the load balancer from an object, and its DNS name with it:\n  %s\n"+
			"Change it back, or accept that with `allow: [%q]`", report, risk.Consent)}
	}
	c.Log.Warn(report.String())
	return nil, nil
}

func awaitAddress(ctx context.Context, c *kube.Client, now addressInputs, before *address.Address) (*address.Address, error) {
	found, err := address.Await(ctx, c, *now.Subject, time.Duration(now.Settings.TimeoutSeconds)*time.Second)
	if err != nil {
		return nil, err
	}
	if before != nil && before.Hostname != found.Hostname && !now.Settings.Allowed {
		c.Log.Warn(fmt.Sprintf("the load balancer has been replaced: %s takes the place of %s", found.Hostname, before.Hostname))
	}
	if found.ZoneID == "" {
		c.Log.Warn(fmt.Sprintf("zoneId is empty, because the hosted zone of %s is not known; use a CNAME record, or look the zone up by name", found.Hostname))
	}
	return &found, nil
}

// Read changes nothing. A new address is for the next `up` to prove, which also carries it on to what uses it.
func (addressGate) Read(context.Context, Call) (Refreshed, error) { return Refreshed{}, nil }

func (addressGate) Leave(context.Context, Call) error { return nil }
