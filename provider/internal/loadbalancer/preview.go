package loadbalancer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// forecast has the object's present address, if any, and describes the loss of a load balancer if the change causes one.
type forecast struct {
	address *Address
	loss    string
}

// comparison sets what an object will ask for against the load balancer that exists.
type comparison struct {
	// resolver reads the cluster as it is.
	resolver
	plans *sync.Map
	// live is nil if the object has no load balancer yet. was is what it asks for now, and next what planned will ask for.
	live, planned *object
	was, next     placement
}

// checkReplacement says whether the program's change replaces a load balancer.
func (g *Gate) checkReplacement(ctx context.Context, c *kube.Client, step Step) (result forecast, err error) {
	now := step.New.Subject
	live, err := readObject(ctx, c, now.ref())
	planned := step.planned(cmp.Or(live, &object{}))
	planned.Kind, planned.Namespace, planned.Name = now.Kind, now.Namespace, now.Name
	if live == nil && err == nil && step.Old.Subject != nil {
		// The program replaces the object with one of another name.
		live, err = readObject(ctx, c, step.Old.Subject.ref())
	}
	if live != nil && live.hostname() == "" {
		live = nil
	}
	// Only an Ingress can join a load balancer that exists.
	if err != nil || live == nil && now.Kind != kindIngress {
		return result, err
	}

	k := comparison{resolver: newResolver(c), plans: &g.plans, live: live, planned: planned}
	inProgram := newResolver(c)
	maps.Copy(inProgram.objects, now.Dependencies)
	k.next, err = inProgram.place(ctx, planned)
	served := !errors.Is(err, errUnserved)
	if err != nil && served {
		return result, err
	}
	g.plans.Store(c.Host()+planned.ref().String(), k.next)
	if live != nil {
		result.address = new(live.address())
		result.loss = k.lossByMove(ctx, served, step.Before)
	}
	if result.loss != "" || !served {
		return result, nil
	}
	result.loss, err = k.lossByScheme(ctx)
	return result, err
}

// lossByMove describes the loss if the object leaves its controller or its load balancer.
func (k *comparison) lossByMove(ctx context.Context, served bool, before *Address) string {
	var err error
	k.was, err = k.place(ctx, k.live)
	// The controller may not have carried out the last edit, so its finalizers are the better witness.
	stacks := lbc.StacksHeldBy(k.live.Kind, k.live.Namespace, k.live.Name, k.live.Finalizers)
	if len(stacks) == 0 {
		stacks = append(stacks, k.was.stack)
	}
	// An Ingress has two finalizers while a move between groups is unfinished. The last `up` has seen which group the address belongs to.
	confirmed := func(s lbc.Stack) bool {
		return before != nil && before.Hostname == k.live.hostname() && before.Stack == s.ID()
	}
	if i := slices.IndexFunc(stacks, confirmed); i >= 0 {
		stacks = stacks[i : i+1]
	}
	switch otherClass := k.was.autoMode() != k.next.autoMode() || k.live.Kind == kindGateway && k.was.class != k.next.class; {
	case err == nil && (!served || otherClass):
		return k.describeLoss(ctx, k.live, stacks[0], "its class changes to another controller's, or to none")
	case served && !slices.Contains(stacks, k.next.stack):
		return k.describeLoss(ctx, k.live, stacks[0], "its group or its name changes to "+k.next.stack.ID())
	}
	return ""
}

// lossByScheme describes the loss if the load balancer that the object keeps or joins gets another scheme.
func (k *comparison) lossByScheme(ctx context.Context) (string, error) {
	holder, askedNow, scheme := k.live, k.was.scheme, k.next.scheme
	members, err := membersOf(ctx, k.Client, k.next.stack, k.planned.Namespace)
	for _, member := range members {
		if holder == nil && member.hostname() != "" {
			holder = member
		}
		// A group takes the scheme of any member that names one. This preview may have a plan for that member too.
		asked, memberErr := k.request(ctx, member)
		askedNow, err = cmp.Or(askedNow, asked.scheme), cmp.Or(err, memberErr)
		if plan, known := k.plans.Load(k.Host() + member.ref().String()); known {
			asked = plan.(placement)
		}
		if asked.stack == k.next.stack {
			scheme = cmp.Or(scheme, asked.scheme)
		}
	}
	// A Service that names no scheme keeps the one that it has.
	if holder == nil || scheme == "" && k.planned.Kind == kindService {
		return "", err
	}
	// What the live objects ask for counts only if the name shows nothing, as one that the user chose for an NLB does.
	existing := cmp.Or(schemeInName(holder, k.next), askedNow)
	byDefault := cmp.Or(k.next.flags[lbc.FlagDefaultScheme], lbc.Internal)
	switch from, to := cmp.Or(existing, byDefault), cmp.Or(scheme, byDefault); {
	case scheme == "" && err != nil:
		return "", err
	case k.next.unreadable != nil && (existing == "" || scheme == ""):
		// The controller's default is not known, and matters only if the object's own choice changes.
		if scheme != askedNow {
			return "", k.next.unreadable
		}
	case from != to && slices.Contains(lbc.Schemes, to):
		return k.describeLoss(ctx, holder, k.next.stack, fmt.Sprintf("%s changes its scheme from %s to %s", k.planned.ref(), from, to)), nil
	}
	return "", nil
}

// schemeInName returns the scheme that the DNS name of an object's load balancer shows, or "" if it shows none.
func schemeInName(o *object, p placement) string {
	address := lbc.ParseAddress(o.hostname())
	if address.Internal {
		return lbc.Internal
	}
	// A load balancer never changes its name or its scheme, so the hash in a generated name is proof.
	for _, scheme := range lbc.Schemes {
		if address.Name == p.stack.GeneratedName(p.flags[lbc.FlagClusterName], string(o.UID), scheme) {
			return scheme
		}
	}
	return ""
}

// membersOf returns the Ingresses that share the load balancer of a named group.
func membersOf(ctx context.Context, c *kube.Client, stack lbc.Stack, namespace string) ([]*object, error) {
	if stack.Namespace != "" {
		return nil, nil
	}
	all, err := listObjects(ctx, c, kinds[kindIngress], namespace)
	for _, o := range all {
		// The items of a list do not say their kind.
		o.Kind = kindIngress
	}
	return slices.DeleteFunc(all, func(o *object) bool { return !slices.Contains(o.Finalizers, lbc.FinalizerGroupPrefix+stack.Name) }), err
}

func (k *comparison) describeLoss(ctx context.Context, o *object, stack lbc.Stack, why string) string {
	loss := fmt.Sprintf("this change takes the load balancer %s from %s, so its DNS name changes: %s.", o.hostname(), o.ref(), why)
	// If the members cannot be read, the loss is reported without them.
	if members, _ := membersOf(ctx, k.Client, stack, o.Namespace); len(members) > 1 {
		loss += "\nThese objects share that load balancer:" + listed(members) +
			"\nThe LoadBalancer of one that does not change gets its new name at the next `up`, or at once if it depends on the object that changes."
	}
	return loss
}

func listed(objects []*object) string {
	var refs []manifest.Ref
	for _, o := range objects {
		refs = append(refs, o.ref())
	}
	return manifest.Listed(refs)
}
