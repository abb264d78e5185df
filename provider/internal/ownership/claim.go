package ownership

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// TwoControllersAdvice describes the one way to run two controllers. Each controller serves every
// IngressClass that names the controller's type, whatever its own class is called.
const TwoControllersAdvice = "To run two controllers, give each its own watchNamespace, and install this one in another namespace, " +
	"with its own releaseName, ingressClass and values.nameOverride"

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

func sharing(first, objects string) error {
	return fmt.Errorf("these objects belong to %s:%s\n%s", Describe(first), objects, TwoControllersAdvice)
}

// Describe names a component, given its URN.
func Describe(owner string) string {
	urn := resource.URN(owner)
	return fmt.Sprintf("the awslbc component %q of stack %s/%s (%s)", urn.Name(), urn.Project(), urn.Stack(), urn)
}

// Claims are those of one program's components. A preview writes no record, so only this shows that two of them clash.
type Claims struct {
	mutex     sync.Mutex
	byCluster map[string][]Claim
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
