package lbc

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// Stack is what the controller makes one load balancer for: a Service, a Gateway, an Ingress, or a
// group of Ingresses. Only a group has no namespace.
type Stack struct{ Kind, Namespace, Name string }

// ID is what the controller calls the stack in its log and its tags.
func (s Stack) ID() string { return stackName(s.Namespace, s.Name) }

// stackLabelPrefixes start the labels by which a generated object names its stack.
var stackLabelPrefixes = map[string]string{
	"ingress.k8s.aws/":     "Ingress",
	"service.k8s.aws/":     "Service",
	"gateway.k8s.aws.alb/": "Gateway",
	"gateway.k8s.aws.nlb/": "Gateway",
}

// StackOf returns the stack that the controller made a TargetGroupBinding with these labels for.
func StackOf(labels map[string]string) (stack Stack, generated bool) {
	for prefix, kind := range stackLabelPrefixes {
		if group := labels[prefix+"stack"]; group != "" {
			return Stack{Kind: kind, Name: group}, true
		}
		if name := labels[prefix+"stack-name"]; name != "" {
			return Stack{kind, labels[prefix+"stack-namespace"], name}, true
		}
	}
	return Stack{}, false
}

// StacksHeldBy returns the stacks for whose sake an object has the controller's finalizers.
func StacksHeldBy(kind, namespace, name string, objectFinalizers []string) (stacks []Stack) {
	for _, finalizer := range objectFinalizers {
		if group, grouped := strings.CutPrefix(finalizer, FinalizerGroupPrefix); grouped {
			stacks = append(stacks, Stack{Kind: kind, Name: group})
		} else if HasLoadBalancer(kind) && IsFinalizer(finalizer) {
			stacks = append(stacks, Stack{kind, namespace, name})
		}
	}
	return stacks
}

// StackTag returns the tag of the load balancer that a TargetGroupBinding with these labels was made for, as key=value.
func StackTag(labels map[string]string) string {
	stack, _ := StackOf(labels)
	for prefix := range stackLabelPrefixes {
		if labels[prefix+"stack"] != "" || labels[prefix+"stack-name"] != "" {
			return prefix + "stack=" + stack.ID()
		}
	}
	return ""
}

// GeneratedName returns the name that the controller gives a new load balancer, unless the user has
// chosen one. uid is that of the Service or Gateway, and is not used for Ingresses.
func (s Stack) GeneratedName(clusterName, uid, scheme string) string {
	identity := uid
	if s.Kind == "Ingress" {
		identity = s.ID()
	}
	hash := sha256.Sum256([]byte(clusterName + identity + scheme))
	return fmt.Sprintf("%s%x", s.namePrefix(), hash[:5])
}

var (
	nameHash        = regexp.MustCompile(`^[0-9a-f]{10}$`)
	notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)
)

// CouldGenerate reports whether a name has the form of the stack's generated names, whatever its hash.
func (s Stack) CouldGenerate(name string) bool {
	hash, ok := strings.CutPrefix(name, s.namePrefix())
	return ok && nameHash.MatchString(hash)
}

func (s Stack) namePrefix() string {
	shorten := func(text string, length int) string {
		text = notAlphanumeric.ReplaceAllString(text, "")
		return text[:min(length, len(text))]
	}
	if s.Namespace == "" {
		return "k8s-" + shorten(s.Name, 17) + "-"
	}
	return "k8s-" + shorten(s.Namespace, 8) + "-" + shorten(s.Name, 8) + "-"
}
