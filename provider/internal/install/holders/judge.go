package holders

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The teardown policies.
const (
	PolicyFail   = "fail"
	PolicyDelete = "delete"
	PolicyOrphan = "orphan"
	// PolicyHandOver leaves the controller serving. Where none runs, it is as PolicyFail.
	PolicyHandOver = "handOver"
)

// Policies lists the teardown policies.
var Policies = []string{PolicyFail, PolicyDelete, PolicyOrphan, PolicyHandOver}

// EnvPolicy overrides the policy for one run.
const EnvPolicy = "AWSLBC_TEARDOWN"

// Settings say what to do with objects that still need the controller when it is removed.
type Settings struct {
	Policy         string `json:"policy"`
	TimeoutSeconds int64  `json:"timeoutSeconds"`
}

// Timeout is how long to wait for the controller.
func (s Settings) Timeout() time.Duration { return time.Duration(s.TimeoutSeconds) * time.Second }

// Terms are a policy, and the controller that it is for.
type Terms struct {
	Settings
	Scope
}

// Verdict is what a policy makes of the objects that hold finalizers now.
type Verdict struct {
	// Blocking are live objects that the policy neither deletes nor leaves.
	Blocking []manifest.Ref
	// Obstacles describe those that the controller could not release, and the way through for each.
	Obstacles []string
	// Orphaned stay with no controller, and Shared with another.
	Orphaned, Shared []manifest.Ref
	// Awaited are going, and Doomed are those of them to delete now.
	Awaited []manifest.Ref
	Doomed  []*Holder
}

// Judge waits for an object that is already terminating under every policy. A live one cannot be
// waited for: Pulumi would delete it only after the gate that waits.
func (t Terms) Judge(held []*Holder) (v Verdict) {
	var own []*Holder
	for _, o := range held {
		if t.carriesOn(o) {
			v.Shared = append(v.Shared, o.Ref)
		} else {
			own = append(own, o)
		}
	}
	turn := turnOf(own)
	for _, o := range own {
		going := o.DeletionTimestamp != nil
		obstacle := t.obstacle(o)
		switch {
		case t.isOwnClass(o):
			// It is one of the install's objects, and can go once no Gateway holds it.
			if t.Running != nil && (going || t.Policy == PolicyDelete || turn.includes(o)) {
				v.await(o, turn)
			}
		case t.Policy == PolicyOrphan && (!going || obstacle != ""):
			v.Orphaned = append(v.Orphaned, o.Ref)
		case obstacle != "":
			v.Obstacles = append(v.Obstacles, fmt.Sprintf("%s: %s", o.Ref, obstacle))
		case going || t.Policy == PolicyDelete:
			v.await(o, turn)
		default:
			v.Blocking = append(v.Blocking, o.Ref)
		}
	}
	return v
}

func (v *Verdict) await(o *Holder, turn turn) {
	v.Awaited = append(v.Awaited, o.Ref)
	if o.DeletionTimestamp == nil && turn.includes(o) {
		v.Doomed = append(v.Doomed, o)
	}
}

// obstacle says why deleting the object would not, or must not, end its load balancer.
func (t Terms) obstacle(o *Holder) string {
	going := o.DeletionTimestamp != nil
	protectedConfiguration := slices.ContainsFunc(o.Spec.LoadBalancerAttributes, func(a struct{ Key, Value string }) bool {
		return lbc.Protects(a.Key, a.Value)
	})
	switch annotation := lbc.ProtectingAnnotation(o.Ref.Kind, o.Annotations); {
	case t.Running == nil:
		return "the controller's Deployment is gone; `pulumi up --refresh` restores it"
	case o.lostClass:
		return fmt.Sprintf("its IngressClass %q is gone, and the controller cannot release it without; create that class again, "+
			"with the controller %s", o.Spec.IngressClassName, lbc.IngressController)
	case !going && t.Policy != PolicyDelete:
		return ""
	case annotation != "":
		return fmt.Sprintf("its annotation %s asks for deletion protection; set %s=false there", annotation, lbc.DeletionProtection)
	case protectedConfiguration:
		return fmt.Sprintf("its loadBalancerAttributes ask for deletion protection; set %s to false there", lbc.DeletionProtection)
	case !going && len(o.sharedWith) > 0:
		other := o.sharedWith[0]
		return fmt.Sprintf("it may be that of the controller %s/%s; delete it yourself if it is not", other.Namespace, other.Name)
	}
	return ""
}

// A turn says which objects may be deleted now.
type turn struct {
	// step is the earliest that has objects left. Its finalizers need those of the later steps to be whole.
	step int
	// last waits for all other load balancers. The controller deletes the security group that they
	// share when it releases an object and finds no other, and objects that go together find each other.
	last *Holder
}

func turnOf(held []*Holder) turn {
	t, balancers := turn{step: math.MaxInt}, 0
	for _, o := range held {
		t.step = min(t.step, gatewayapi.DeletionStep(o.Ref.Kind))
		if lbc.HasLoadBalancer(o.Ref.Kind) {
			balancers++
			if o.DeletionTimestamp == nil {
				t.last = o
			}
		}
	}
	if balancers == 1 {
		t.last = nil
	}
	return t
}

func (t turn) includes(o *Holder) bool {
	return gatewayapi.DeletionStep(o.Ref.Kind) == t.step && o != t.last
}
