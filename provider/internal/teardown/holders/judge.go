package holders

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/crd/gatewayapi"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// The teardown policies.
const (
	PolicyFail   = "fail"
	PolicyDelete = "delete"
	PolicyOrphan = "orphan"
	// PolicyHandOver leaves the controller serving. If no controller runs, it acts like PolicyFail.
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
	// Obstacles describe the objects that the controller could not release, and what to do about each.
	Obstacles []string
	// Orphaned objects are left with no controller, and Shared objects are left to another controller.
	Orphaned, Shared []manifest.Ref
	// Awaited objects must be gone before the controller is removed. Doomed are those of them to delete now.
	Awaited []manifest.Ref
	Doomed  []*Holder
}

// Judge applies the policy to the objects. Every policy waits for an object that is already terminating.
// A live object cannot be waited for, because Pulumi would delete it only after the gate that waits.
func (t Terms) Judge(held []*Holder) (v Verdict) {
	var own []*Holder
	for _, o := range held {
		if t.anotherManages(o) {
			v.Shared = append(v.Shared, o.Ref)
		} else {
			own = append(own, o)
		}
	}
	// Objects are deleted in steps, because the controller needs those of the later steps to release the earlier ones.
	step := math.MaxInt
	for _, o := range own {
		step = min(step, gatewayapi.DeletionStep(o.Ref.Kind))
	}
	for _, o := range own {
		terminating, due := o.DeletionTimestamp != nil, gatewayapi.DeletionStep(o.Ref.Kind) == step
		obstacle := t.obstacle(o)
		switch {
		case t.isOwnClass(o):
			// The class is one of the install's objects, and can go once no Gateway holds it.
			if t.HasReadyPod() && (terminating || t.Policy == PolicyDelete || due) {
				v.await(o, due)
			}
		case t.Policy == PolicyOrphan && (!terminating || obstacle != ""):
			v.Orphaned = append(v.Orphaned, o.Ref)
		case obstacle != "":
			v.Obstacles = append(v.Obstacles, fmt.Sprintf("%s: %s", o.Ref, obstacle))
		case t.Policy != PolicyDelete && (gatewayapi.IsConfiguration(o.Ref.Kind) || slices.Contains(gatewayapi.AttachedKinds, o.Ref.Kind)):
		// Such an object has nothing in AWS, and loses the controller's finalizer once its Gateways and the pods are gone.
		case terminating || t.Policy == PolicyDelete:
			v.await(o, due)
		default:
			v.Blocking = append(v.Blocking, o.Ref)
		}
	}
	return v
}

func (v *Verdict) await(o *Holder, due bool) {
	v.Awaited = append(v.Awaited, o.Ref)
	if o.DeletionTimestamp == nil && due {
		v.Doomed = append(v.Doomed, o)
	}
}

// obstacle says why deleting the object would not, or must not, end its load balancer.
func (t Terms) obstacle(o *Holder) string {
	terminating := o.DeletionTimestamp != nil
	protectedConfiguration := slices.ContainsFunc(o.Spec.LoadBalancerAttributes, func(a struct{ Key, Value string }) bool {
		return lbc.Protects(a.Key, a.Value)
	})
	switch annotation := lbc.ProtectingAnnotation(o.Ref.Kind, o.Annotations); {
	case o.abandoned && !terminating:
		return o.abandonment()
	case t.Running == nil:
		return "the controller's Deployment is gone; `pulumi up --refresh` restores it"
	case o.lostClass:
		return fmt.Sprintf("its IngressClass %q is gone, and the controller needs the class to release it; create that class again, "+
			"with the controller %s", o.Spec.IngressClassName, lbc.IngressController)
	case !terminating && t.Policy != PolicyDelete:
		return ""
	case !terminating && !t.HasReadyPod():
		return "no pod of the controller is ready, so deleting it would not delete its load balancer; fix the pods first"
	case annotation != "":
		return fmt.Sprintf("its annotation %s asks for deletion protection; set %s=false there", annotation, lbc.DeletionProtection)
	case protectedConfiguration:
		return fmt.Sprintf("its loadBalancerAttributes ask for deletion protection; set %s to false there", lbc.DeletionProtection)
	case !terminating && len(o.sharedWith) > 0:
		other := o.sharedWith[0]
		return fmt.Sprintf("it may be that of the controller %s/%s; delete it yourself if it is not", other.Namespace, other.Name)
	}
	return ""
}

// abandonment says which load balancer an abandoned binding points to, and how to have that deleted.
func (o *Holder) abandonment() string {
	stack, _ := lbc.StackOf(o.Labels)
	owner := fmt.Sprintf("%s %s/%s", stack.Kind, stack.Namespace, stack.Name)
	if stack.Namespace == "" {
		owner = "an Ingress of the group " + stack.Name
	}
	return fmt.Sprintf("the object that it was made for is gone or has lost its finalizer, but its load balancer remains. The load "+
		"balancer has the tag %s and the target group %s. Create %s again and delete it, which has the controller delete the load balancer; or "+
		"delete the load balancer in AWS, and then this binding", lbc.StackTag(o.Labels), o.Spec.TargetGroupARN, owner)
}
