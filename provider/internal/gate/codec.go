package gate

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Stored is a gate's inputs as the engine holds them, a prop tree. Its keys are a stored format, and
// only this file knows them.
type Stored map[string]any

const (
	// KeyConnection holds the Kubernetes provider's configuration.
	KeyConnection = "connection"
	keyInstall    = "install"
	// KeyArgs holds the arguments, the only input that a diff shows.
	KeyArgs = "subject"
)

// Encode returns a gate's inputs. facts are the install's, with marks: a field of the same name
// gets the same marks.
func (k Kind[A]) Encode(shared Shared, id prop.Value[string], args prop.Value[A], facts map[string]any) Stored {
	marked := func(v any) map[string]any {
		fields := prop.FromJSON(v).(map[string]any)
		for name := range fields {
			if fact := facts[name]; prop.Has[prop.Unknown](fact) || prop.Has[prop.Secret](fact) {
				fields[name] = fact
			}
		}
		return fields
	}
	stored := Stored(prop.FromJSON(shared).(map[string]any))
	fields := marked(shared.Install)
	fields["id"] = id.Tree()
	if prop.Has[prop.Unknown](facts["objects"]) {
		fields["entries"] = prop.Unknown{}
	}
	stored[keyInstall] = fields
	if k.keeps {
		stored[keyInstall] = map[string]any{"id": id.Tree()}
	}
	stored[KeyArgs] = prop.Value[any]{V: marked(args.V), Marks: args.Marks}.Tree()
	stored[KeyConnection] = prop.Secret{Value: stored[KeyConnection]}
	if shared.Connection == nil {
		stored[KeyConnection] = prop.Unknown{}
	}
	return stored
}

// decoded is a gate's inputs. One that is unknown in any part is nil.
type decoded[A any] struct {
	Shared
	Args *A `json:"subject"`
	// unretained says that Pulumi deletes the install's objects itself.
	unretained bool
}

func decodeBoth[A any](call Call) (old, now decoded[A], err error) {
	if err = errors.Join(call.Old.decode(&old), old.upgrade(call.Old), call.New.decode(&now)); err != nil {
		err = fmt.Errorf("the gate's state is damaged, or a transform changed it: %w", err)
	}
	return old, now, err
}

// upgrade brings the inputs that an earlier release has stored to their present form.
func (d *decoded[A]) upgrade(s Stored) error {
	// 0.1.0 kept what a delete needs among the arguments, and left the objects to Pulumi.
	d.unretained = s[KeyArgs] != nil && s[keyInstall] == nil
	if d.unretained {
		return prop.ToJSON(s[KeyArgs], &d.Install)
	}
	// 0.2.0 listed the namespace that it made.
	if d.Install != nil {
		d.Install.Entries = install.Deletable(d.Install.Entries)
	}
	return nil
}

func (s Stored) decode(into any) error {
	known := map[string]any{}
	for key, v := range s {
		if !prop.Has[prop.Unknown](v) {
			known[key] = v
		}
	}
	return prop.ToJSON(known, into)
}

// installID is not a string if it is unknown.
func (s Stored) installID() any { return prop.At(s[keyInstall], "id") }

// sameArgs passes over the arguments that 0.1.0 did not have, or that only it had.
func (s Stored) sameArgs(other Stored) bool {
	old, wasGate := prop.Reveal(s[KeyArgs]).(map[string]any)
	now, known := prop.Reveal(other[KeyArgs]).(map[string]any)
	for name, v := range now {
		if was, had := old[name]; (had || s[keyInstall] != nil) && !reflect.DeepEqual(was, v) {
			return false
		}
	}
	for name, was := range old {
		if _, has := now[name]; !has && was != nil && s[keyInstall] != nil {
			return false
		}
	}
	return wasGate && known
}

// withDrift returns the arguments with one that no program gives, or nil if no CRD has drifted.
func (s Stored) withDrift(names []string) any {
	args, _ := s[KeyArgs].(map[string]any)
	if len(names) == 0 {
		return nil
	}
	return values.Merge(args, map[string]any{"alteredOrDeleted": strings.Join(names, ", ")})
}

// Secrets returns the parts in which a secret is the user's own. Elsewhere one secret conceals all
// that is around it, and hiding that would leave a message no name to give.
func (s Stored) Secrets() any {
	return []any{s[keyInstall], prop.At(s[KeyArgs], "clusterName")}
}
