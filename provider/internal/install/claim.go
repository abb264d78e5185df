package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Claim is what a component wants to own.
type Claim struct {
	Owner    string        `json:"owner"`
	Endpoint kube.Endpoint `json:"endpoint"`
	Entries  []Entry       `json:"entries"`
}

// overlap returns the objects that both lists hold as their own.
func overlap(a, b []Entry) (both []manifest.Ref) {
	for _, e := range a {
		if !e.Shared && slices.ContainsFunc(b, func(other Entry) bool { return !other.Shared && other.Same(e.Ref) }) {
			both = append(both, e.Ref)
		}
	}
	return both
}

// Rivals returns the records of other installs that hold any of the entries.
func (records Records) Rivals(id string, entries []Entry) Records {
	return slices.DeleteFunc(slices.Clone(records), func(r *Record) bool { return r.ID == id || len(overlap(r.Objects, entries)) == 0 })
}

// Of returns the component's record, or nil. If it has none, one of the same release in the same
// stack is from before the component was renamed.
func (records Records) Of(claim Claim, in manifest.Names) *Record {
	return cmp.Or(
		records.find(func(r *Record) bool { return slices.Contains(r.Owners, claim.Owner) }),
		records.Rivals("", claim.Entries).find(func(r *Record) bool {
			return sameStack(r.owner(), claim.Owner) && r.Namespace == in.Namespace && r.ReleaseName == in.ReleaseName
		}))
}

func (r *Record) owner() string { return r.Owners[len(r.Owners)-1] }

func sameStack(a, b string) bool {
	return resource.URN(a).Stack() == resource.URN(b).Stack() && resource.URN(a).Project() == resource.URN(b).Project()
}

// Moves reports whether the Kubernetes provider takes the claim's cluster for another than the record's.
func (r *Record) Moves(claim Claim) bool {
	return r.Moving || claim.Endpoint.Replaces(r.Endpoint)
}

// Begin adds a claim to the record, and keeps all that an `up` which fails may leave behind.
func (r *Record) Begin(claim Claim, in manifest.Names) {
	r.Names = in
	r.Owners = append(slices.DeleteFunc(r.Owners, func(urn string) bool { return urn == claim.Owner }), claim.Owner)
	r.Moving = r.Moves(claim)
	r.Endpoint = claim.Endpoint
	r.Add(claim.Entries...)
}

// Finish leaves the claim alone in the record.
func (r *Record) Finish(claim Claim, live Live) {
	r.Owners, r.Objects = []string{claim.Owner}, slices.Clone(claim.Entries)
	r.Moving, r.Leaving = false, false
	r.Adopting, r.Committed, r.Associates = false, false, false
	r.Consents, r.Teardown = nil, nil
	r.Prove(live)
}

// Refuse explains why a claim cannot have a rival's objects.
func (r *Record) Refuse(claim Claim) error {
	shared := manifest.Listed(overlap(claim.Entries, r.Objects))
	if sameStack(r.owner(), claim.Owner) && r.owner() != claim.Owner {
		return sharing(r.owner(), shared)
	}
	replaced := ""
	if r.owner() == claim.Owner {
		replaced = "If that is this very stack, the preflight gate cannot be replaced: leave out --replace, or run " +
			"`pulumi state untaint` on it. Otherwise the first stack has the same name in another backend.\n"
	}
	record := r.ref()
	return fmt.Errorf("these objects belong to %s:%s\n%s%s. If that stack's state is lost or no longer has the component, run "+
		"`kubectl annotate configmap --namespace %s %s %s=true` and set `adopt: true`",
		describe(r.owner()), shared, replaced, separate, record.Namespace, record.Name, annotationReleased)
}

func sharing(first, objects string) error {
	return fmt.Errorf("these objects belong to %s:%s\n%s", describe(first), objects, separate)
}

func describe(owner string) string {
	urn := resource.URN(owner)
	return fmt.Sprintf("the awslbc component %q of stack %s/%s (%s)", urn.Name(), urn.Project(), urn.Stack(), urn)
}

// Claims are those of one run's components, which a preview leaves no record of.
type Claims struct {
	mutex     sync.Mutex
	byCluster map[string][]Claim
	// newcomers are the components whose controllers are not in the cluster yet.
	newcomers map[string][]newcomer
}

type newcomer struct {
	owner string
	Outcome
}

// Stake refuses a claim on objects that another component of the program has.
func (c *Claims) Stake(cluster string, claim Claim) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, other := range c.byCluster[cluster] {
		if shared := overlap(claim.Entries, other.Entries); len(shared) > 0 && other.Owner != claim.Owner {
			return sharing(other.Owner, manifest.Listed(shared))
		}
	}
	if c.byCluster == nil {
		c.byCluster = map[string][]Claim{}
	}
	c.byCluster[cluster] = append(c.byCluster[cluster], claim)
	return nil
}

// Announce refuses a new controller that would clash with another new one of the program. Neither
// is in the cluster, where Decide would find it.
func (c *Claims) Announce(cluster string, change Change) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	next := newcomer{change.Claim.Owner, Foresee(Request{Change: change}, Snapshot{})}
	for _, other := range c.newcomers[cluster] {
		if why := clash(next.Outcome, other.Outcome); why != "" && other.owner != next.owner {
			return errors.New(besides(describe(other.owner), why))
		}
	}
	if c.newcomers == nil {
		c.newcomers = map[string][]newcomer{}
	}
	c.newcomers[cluster] = append(c.newcomers[cluster], next)
	return nil
}
