package gate

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/teardown/holders"
)

// Stored is a gate's inputs as the engine holds them, a prop tree. Its keys are a stored format.
type Stored map[string]any

// The parts that a gate works with. Each is stored under its name with hiddenPrefix, and without that before 0.3.0.
const (
	// partConnection is the Kubernetes provider's configuration.
	partConnection = "connection"
	partSettings   = "settings"
	partInstall    = "install"
	partArgs       = "subject"
	// hiddenPrefix has the CLI leave an input out of what it shows.
	hiddenPrefix = "__"
)

// The inputs that the CLI shows, besides the gate's reasons.
const (
	// keyDrifted is one that no program gives. A refresh adds it, so that the next `up` runs the gate.
	keyDrifted = "alteredOrDeleted"
	// keyDeletes is for the preview of a destroy.
	keyDeletes = "deletesAtTeardown"
)

// Hidden returns the key under which the engine is to store an input. That is for Check to apply,
// which comes after the user's transforms: an SDK may drop such keys from what it hands to those.
func Hidden(key string) string {
	if slices.Contains([]string{partConnection, partSettings, partInstall, partArgs}, key) {
		return hiddenPrefix + key
	}
	return key
}

func (s Stored) key(part string) string {
	if _, hidden := s[Hidden(part)]; hidden {
		return Hidden(part)
	}
	return part
}

func (s Stored) part(name string) any { return s[s.key(name)] }

// newStored returns the inputs that every gate has.
func newStored(why reasons, connection *kube.Connection, settings, args any) Stored {
	s := Stored(maps.Clone(why))
	s[partSettings], s[partArgs] = prop.FromJSON(settings), args
	s[partConnection] = prop.Secret{Value: prop.FromJSON(connection)}
	if connection == nil {
		s[partConnection] = prop.Unknown{}
	}
	return s
}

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
	arguments := marked(args.V)
	stored := newStored(k.reasons, shared.Connection, shared.Settings, prop.Value[any]{V: arguments, Marks: args.Marks}.Tree())
	if k.Type == typePreflight && shared.Install.Teardown.Policy != holders.PolicyHandOver {
		stored[keyDeletes] = prop.Value[any]{V: arguments[keyDeletes], Marks: args.Marks}.Tree()
	}

	fields := marked(shared.Install)
	fields["id"] = id.Tree()
	if id.Unknown {
		// A saved plan must have each input that `up` will have.
		fields["cluster"] = prop.Unknown{}
	}
	if prop.Has[prop.Unknown](facts["objects"]) {
		fields["entries"] = prop.Unknown{}
	}
	if k.deletesNothing {
		fields = map[string]any{"id": id.Tree()}
	}
	stored[partInstall] = fields
	return stored
}

// decoded is a gate's inputs. One that is unknown in any part is nil.
type decoded[A any] struct {
	Shared
	Args *A `json:"subject"`
	// firstRelease says that release 0.1.0 has stored them. Pulumi then deletes the install's objects itself.
	firstRelease bool
}

func decodeBoth[A any](call Call) (old, now decoded[A], err error) {
	if err = errors.Join(call.Old.Decode(&old), old.upgrade(call.Old), call.New.Decode(&now)); err != nil {
		err = fmt.Errorf("the gate's state is damaged, or a transform changed it: %w", err)
	}
	return old, now, err
}

// upgrade brings the inputs that an earlier release has stored to their present form.
func (d *decoded[A]) upgrade(s Stored) error {
	// 0.1.0 kept what a delete needs among the arguments, and left the objects to Pulumi.
	d.firstRelease = s.part(partArgs) != nil && s.part(partInstall) == nil
	if d.firstRelease {
		return prop.ToJSON(s.part(partArgs), &d.Install)
	}
	// 0.2.0 listed the namespace that it made.
	if d.Install != nil {
		d.Install.Entries = ownership.Deletable(d.Install.Entries)
	}
	return nil
}

// Decode fills a struct with the inputs. It leaves out each that is unknown in any part.
func (s Stored) Decode(into any) error {
	known := map[string]any{}
	for key, v := range s {
		if !prop.Has[prop.Unknown](v) {
			known[strings.TrimPrefix(key, hiddenPrefix)] = v
		}
	}
	return prop.ToJSON(known, into)
}

// installID is not a string if it is unknown.
func (s Stored) installID() any { return prop.At(s.part(partInstall), "id") }

// sameArgs passes over the arguments that 0.1.0 did not have, or that only it had.
func (s Stored) sameArgs(other Stored) bool {
	old, wasGate := prop.Reveal(s.part(partArgs)).(map[string]any)
	now, known := prop.Reveal(other.part(partArgs)).(map[string]any)
	for name, v := range now {
		if was, had := old[name]; (had || s.part(partInstall) != nil) && !reflect.DeepEqual(was, v) {
			return false
		}
	}
	for name, was := range old {
		if _, has := now[name]; !has && was != nil && s.part(partInstall) != nil {
			return false
		}
	}
	return wasGate && known && s[keyDrifted] == other[keyDrifted]
}

// Secrets returns the parts in which only the user's own secrets are marked. The other parts are marked as a whole if they
// hold one secret, and hiding those in messages would hide ordinary names too.
func (s Stored) Secrets() any {
	return []any{s.part(partInstall), prop.At(s.part(partArgs), "clusterName")}
}
