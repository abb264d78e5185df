// Package gate holds the resources that stand between the phases of an install and wait, check or
// refuse. It is the only code that calls the cluster.
//
// A gate runs when it is created and when its subject changes. It is never replaced, because that
// would run its teardown.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// The gates' resource types.
const (
	TypePreflight = "awslbc:gate:Preflight"
	TypeTrust     = "awslbc:gate:Trust"
	TypeRollout   = "awslbc:gate:Rollout"
	TypeAdmission = "awslbc:gate:Admission"
)

// Inputs is what a gate keeps in state. A change of Subject alone shows as a diff.
type Inputs struct {
	// Connection is kept because Delete runs without the program.
	Connection *Connection     `json:"connection"`
	Settings   Settings        `json:"settings"`
	Subject    json.RawMessage `json:"subject"`
}

// Settings change how a gate works, but are no reason to run it again.
type Settings struct {
	Adopt               bool `json:"adopt"`
	ReadyTimeoutSeconds int  `json:"readyTimeoutSeconds"`
}

func (s Settings) readyTimeout() time.Duration {
	return time.Duration(s.ReadyTimeoutSeconds) * time.Second
}

// Outputs are the trust gate's. The other gates have none.
type Outputs struct {
	// Certificates counts the certificates that the install has had.
	Certificates int `json:"certificates,omitempty"`
	// Revision counts the changes for which the gate may have edited the live webhooks.
	Revision int `json:"revision,omitempty"`
	// CABundle and ExpiresAt describe the certificate that cert-manager issued.
	CABundle  string `json:"caBundle,omitempty"`
	ExpiresAt string `json:"expiresAt,omitempty"`
}

// Logger shows messages beside the resource that they concern.
type Logger interface {
	// Status shows progress, and is not kept.
	Status(message string)
	Info(message string)
	Warn(message string)
}

// Call is one operation on a gate. What a preview does not know is absent, or prop.UnknownString.
type Call struct {
	Inputs
	// ID is the gate's resource ID.
	ID string
	// Old and OldOutputs are set in an update.
	Old        json.RawMessage
	OldOutputs Outputs
	Preview    bool
	Log        Logger
}

// Gate is the behaviour of one type of gate.
type Gate interface {
	// Pass runs at create and update. At preview it changes nothing, and nil outputs are unknown.
	Pass(ctx context.Context, call Call) (*Outputs, error)
	// Leave runs at delete.
	Leave(ctx context.Context, call Call) error
}

// ByType holds the gates.
var ByType = map[string]Gate{
	TypePreflight: preflight{},
	TypeTrust:     trust{},
	TypeRollout:   rollout{},
	TypeAdmission: admission{},
}

// Unfinished is a failure after which the gate is recorded in state and runs again at the next
// `up`, even if the program is changed back meanwhile.
type Unfinished struct{ error }

func (u Unfinished) Unwrap() error { return u.error }

// subjects decodes a call's subject and, in an update, the one before it.
func subjects[S any](call Call) (now S, old *S, err error) {
	err = json.Unmarshal(call.Subject, &now)
	// An unknown list or number reads as a string. It is left out, and the rest is still decoded.
	if mismatch := (*json.UnmarshalTypeError)(nil); call.Preview && errors.As(err, &mismatch) {
		err = nil
	}
	if call.Old != nil {
		err = errors.Join(err, json.Unmarshal(call.Old, &old))
	}
	if err != nil {
		err = fmt.Errorf("the gate's state is damaged, or a transform changed it: %w", err)
	}
	return now, old, err
}

// onCluster decodes the subject and runs work, unless there is no cluster to work on.
func onCluster[S any](ctx context.Context, call Call, work func(*cluster, S) error) error {
	subject, _, err := subjects[S](call)
	if err != nil || !call.Connection.Live() {
		return err
	}
	c, err := connect(*call.Connection, call.Preview, call.Log)
	if err != nil {
		return err
	}
	return c.explain(ctx, work(c, subject))
}

// waitOnCluster is onCluster for a gate that only waits, and so has nothing to preview.
func waitOnCluster[S any](ctx context.Context, call Call, work func(*cluster, S) error) (*Outputs, error) {
	if call.Preview {
		return &Outputs{}, nil
	}
	if err := onCluster(ctx, call, work); err != nil {
		return nil, Unfinished{err}
	}
	return &Outputs{}, nil
}

// leaveCluster is onCluster for a delete. Only the user can say that a silent cluster is gone.
func leaveCluster[S any](ctx context.Context, call Call, work func(*cluster, S) error) error {
	gone := call.Connection.deleteUnreachable()
	err := onCluster(ctx, call, func(c *cluster, subject S) error {
		if gone {
			if err := c.ping(ctx); err != nil {
				return unreachable{err}
			}
		}
		return work(c, subject)
	})
	if !errors.As(err, &unreachable{}) {
		return err
	}
	if gone {
		call.Log.Warn(fmt.Sprintf("skipping teardown because deleteUnreachable is set: %v", err))
		return nil
	}
	return fmt.Errorf("%w\nRun the command again when the cluster answers. If it is gone for good: "+
		"%s=true pulumi destroy", err, envDeleteUnreachable)
}
