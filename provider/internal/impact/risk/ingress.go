package risk

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

// group is the Ingresses that share a load balancer at one stage. An Ingress that names no group has
// one of its own, called namespace/name.
type group struct {
	hasMembers, hasFrontend bool
	// blocked means that a member's class cannot be resolved. The controller then leaves the whole group alone.
	blocked bool
	// A scheme that one member asks for holds for all.
	schemes, frontendSchemes []string
}

// groupsAt also counts the Ingresses that have no load balancer yet, since they may set a group's scheme.
func (c *Change) groupsAt(s stage) map[string]group {
	groups := map[string]group{}
	for _, o := range c.objects {
		if o.kind != kindIngress || o.DeletionTimestamp != nil || !s.Watches(o.Namespace) {
			continue
		}
		p, params := c.classify(o, s)
		g := groups[p.group]
		if p.unmanaged != "" {
			g.blocked = true
		} else if p.deleted == "" {
			frontend, _ := strconv.ParseBool(o.Annotations[lbc.AnnotationFrontendNLB])
			g.hasMembers, g.hasFrontend = true, g.hasFrontend || frontend
			g.schemes = append(g.schemes, cmp.Or(params.Scheme, o.Annotations[lbc.AnnotationScheme]))
			g.frontendSchemes = append(g.frontendSchemes, o.Annotations[lbc.AnnotationFrontendNLBScheme])
		}
		groups[p.group] = g
	}
	return groups
}

// classify returns a plan that says whether the controller serves an Ingress, and in which group. An
// Ingress that is not served is still in the group whose finalizer it has.
func (c *Change) classify(o *object, s stage) (p plan, params Params) {
	request := lbc.Request{Kind: kindIngress, Namespace: o.Namespace}
	request.Class, request.Annotated = o.Annotations[lbc.AnnotationIngressClass]
	var unresolved string
	if names := s.classNames(o); request.Annotated || len(names) == 0 {
		request.Annotated = true
	} else {
		class, exists := s.classes[names[0]]
		request.Class, params = lbc.IngressController, class.params
		switch {
		case len(names) > 1:
			unresolved = "it names no class, and several are the default"
		case !exists:
			unresolved = "IngressClass " + names[0] + " does not exist"
		case !class.alb:
			request.Class = "IngressClass " + names[0]
		case class.paramsMissing:
			unresolved = "IngressClass " + names[0] + " names params that do not exist"
		case !c.selects(params.NamespaceSelector, o.Namespace):
			unresolved = "the namespaceSelector of IngressClass " + names[0] + " leaves its namespace out"
		}
	}
	p = s.planScope(request)
	p.unmanaged, p.group = cmp.Or(p.unmanaged, unresolved), o.stack.ID()
	if p.unmanaged == "" && p.deleted == "" {
		p.group = cmp.Or(params.Group.Name, o.Annotations[lbc.AnnotationGroup], o.id())
	}
	return p, params
}

// classNames returns the class in an Ingress's spec, or else the default classes.
func (s stage) classNames(o *object) (names []string) {
	if name := o.Spec.IngressClassName; name != nil {
		return []string{*name}
	}
	for name, class := range s.classes {
		if class.isDefault && s.On(readsDefaultClass) {
			names = append(names, name)
		}
	}
	return names
}

func (s stage) selectsNamespaces() bool {
	for _, class := range s.classes {
		if class.params.NamespaceSelector != nil {
			return true
		}
	}
	return false
}

func (c *Change) selects(selector *metav1.LabelSelector, namespace string) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(cmp.Or(c.objects[key{kindNamespace, "", namespace}], &object{}).Labels))
}

func (c *Change) planIngress(o *object, s stage, groups map[string]group) plan {
	p, params := c.classify(o, s)
	g := groups[p.group]
	leavesWatch := c.first.Watches(o.Namespace) && !s.Watches(o.Namespace)
	switch {
	case g.blocked:
		p.unmanaged = cmp.Or(p.unmanaged, "the class of another Ingress in its group cannot be resolved")
	case g.hasMembers && (p.deleted != "" || leavesWatch):
		return plan{deleted: cmp.Or(p.deleted, p.unmanaged) + ", so its rules are removed from its group's load balancer"}
	}
	if p.unmanaged != "" || p.deleted != "" {
		return p
	}

	p.scheme = s.agreedScheme(g.schemes)
	if g.hasFrontend {
		p.frontendScheme = s.agreedScheme(g.frontendSchemes)
	}
	if !s.On(readsParamsTargetType) {
		params.TargetType = ""
	}
	for _, name := range backendsOf(o) {
		// A Service that does not exist gets a fixed response, and no target group.
		if backend := (key{kindService, o.Namespace, name}); c.objects[backend] != nil {
			p.targets = append(p.targets, targetGroup{backend, cmp.Or(params.TargetType, c.objects[backend].Annotations[lbc.AnnotationTargetType],
				o.Annotations[lbc.AnnotationTargetType], s.Config[lbc.FlagDefaultTargetType])})
		}
	}
	return p
}

// agreedScheme returns "" if the members ask for both schemes, since the controller then changes nothing.
func (s stage) agreedScheme(asked []string) string {
	if slices.Contains(asked, lbc.Internal) && slices.Contains(asked, lbc.InternetFacing) {
		return ""
	}
	return cmp.Or(cmp.Or(asked...), s.Config[lbc.FlagDefaultScheme])
}

// backendsOf names the Services that an Ingress forwards to, directly or through an action.
func backendsOf(o *object) (names []string) {
	backends := []*networkingv1.IngressBackend{o.Spec.DefaultBackend}
	for _, rule := range o.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				backends = append(backends, &path.Backend)
			}
		}
	}
	for _, backend := range backends {
		switch {
		case backend == nil || backend.Service == nil:
		case backend.Service.Port.Name != lbc.ActionPort:
			names = append(names, backend.Service.Name)
		default:
			var action struct {
				ForwardConfig struct {
					TargetGroups []struct{ ServiceName string }
				}
			}
			// The controller makes no target group for an action that it cannot read either.
			_ = json.Unmarshal([]byte(o.Annotations[lbc.AnnotationActionPrefix+backend.Service.Name]), &action)
			for _, target := range action.ForwardConfig.TargetGroups {
				names = append(names, target.ServiceName)
			}
		}
	}
	return names
}
