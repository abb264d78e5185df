package manifest

import (
	"slices"
)

// Slot marks a place that another resource's output fills at registration. It is a type, not a
// spelling, so no text that a user supplies can be mistaken for one.
type Slot string

// The slots. Those for a CA, a certificate or a key take base64.
const (
	SlotCA         Slot = "ca"
	SlotCert       Slot = "cert"
	SlotKey        Slot = "key"
	SlotSecretName Slot = "secretName"
	SlotRevision   Slot = "revision"
	SlotRoleArn    Slot = "roleArn"
)

// Annotations that the transformations write or the gates read.
const (
	// AnnotationRevision makes every edit by the trust gate end in an update of the webhooks, also
	// when an interrupted change is reverted and they are again as the state has them.
	AnnotationRevision = "awslbc/revision"
	// AnnotationDigest tells whether a webhook configuration differs from the live one in more than
	// the CA that cert-manager injects.
	AnnotationDigest = "awslbc/digest"
	// AnnotationPodRole restarts the pods when their role changes: they get credentials only at start.
	AnnotationPodRole = "awslbc/role-arn"
	// AnnotationPodRoleSource does the same when one role moves between IRSA and Pod Identity.
	AnnotationPodRoleSource = "awslbc/role-source"
	// AnnotationAttempt makes each later attempt at an adoption write every object again. The state
	// still has what an earlier one wrote, though that has been undone.
	AnnotationAttempt = "awslbc/adoption-attempt"
	// AnnotationRole is how EKS finds a service account's role.
	AnnotationRole = "eks.amazonaws.com/role-arn"
	// AnnotationInjectCA makes cert-manager overwrite every caBundle.
	AnnotationInjectCA = "cert-manager.io/inject-ca-from"
)

// sourceServiceAccount is AnnotationPodRoleSource under IRSA. Under Pod Identity there is none.
const sourceServiceAccount = "service-account"

// PreStopSeconds is how long a terminating pod keeps serving, while the API servers learn that it is going.
const PreStopSeconds = 5

// MutatedServices is the CEL condition for the only Services that the controller's webhook changes.
const MutatedServices = "object.spec.type == 'LoadBalancer' && " +
	"(!has(object.spec.loadBalancerClass) || object.spec.loadBalancerClass == '')"

// Transformation changes one object in place, if it applies to it.
type Transformation func(in Install, o Object)

// Transformations are applied to every install, in this order.
var Transformations = []Transformation{
	narrowServiceWebhook,
	sleepBeforeStop,
	fillSecret,
	mountSecret,
	trustCA,
}

// fillSecret replaces the chart's certificate. A new certificate gets a new Secret, so that pods
// roll to it and none depends on when its kubelet refreshes a mount.
func fillSecret(in Install, o Object) {
	if in.IsSecret(o) {
		o.Set(SlotSecretName, "metadata", "name")
		o["data"] = map[string]any{"ca.crt": SlotCA, "tls.crt": SlotCert, "tls.key": SlotKey}
	}
}

func mountSecret(in Install, o Object) {
	if in.IsDeployment(o) && in.Certificate == "" {
		CertificateVolume(o)["secretName"] = SlotSecretName
	}
}

// trustCA sets every caBundle. It does so under cert-manager too, which injects a CA only after
// the webhooks exist and have begun to refuse requests.
func trustCA(in Install, o Object) {
	hooks := in.hooks(o)
	if len(hooks) == 0 {
		return
	}
	for _, hook := range hooks {
		hook.Set(SlotCA, "clientConfig", "caBundle")
	}
	if in.Certificate != "" {
		o.Annotate(AnnotationDigest, Digest(o))
	}
	o.Annotate(AnnotationRevision, SlotRevision)
}

// narrowServiceWebhook keeps an outage of the controller from blocking Services that it would not
// change, such as CoreDNS's.
func narrowServiceWebhook(in Install, o Object) {
	if o.Text("kind") != KindMutatingWebhook {
		return
	}
	for _, hook := range in.hooks(o) {
		rules := hook.Items("rules")
		onlyServices := len(rules) == 1 && slices.Equal(rules[0].Texts("resources"), []string{"services"})
		// A delete has no object, so the condition would fail, and the request with it.
		hasObject := onlyServices && !slices.ContainsFunc(rules[0].Texts("operations"),
			func(op string) bool { return op != "CREATE" && op != "UPDATE" })
		if hasObject && len(hook.Items("matchConditions")) == 0 {
			hook["matchConditions"] = []any{map[string]any{"name": "load-balancers-without-class", "expression": MutatedServices}}
		}
	}
}

// sleepBeforeStop lets a rollout drop no request. The sleep counts against the grace period, which
// grows so that the controller keeps its time to shut down.
func sleepBeforeStop(in Install, o Object) {
	if !in.IsDeployment(o) || Container(o).At("lifecycle", "preStop") != nil {
		return
	}
	Container(o).Set(int64(PreStopSeconds), "lifecycle", "preStop", "sleep", "seconds")
	pod := o.Map("spec", "template", "spec")
	if grace, ok := pod["terminationGracePeriodSeconds"].(int64); ok {
		pod["terminationGracePeriodSeconds"] = grace + PreStopSeconds
	}
}

// AnnotateRole gives the service account its IAM role.
func AnnotateRole(in Install, o Object) {
	if o.Text("kind") == KindServiceAccount && o.Ref().Name == in.ServiceAccount {
		o.Annotate(AnnotationRole, SlotRoleArn)
	}
	if in.IsDeployment(o) {
		o.Map("spec", "template").Annotate(AnnotationPodRoleSource, sourceServiceAccount)
	}
}

// FollowAccountRole is for a role that the user's own values put on the service account. It gives
// the pod template what AnnotateRole and RestartOnRoleChange would.
func FollowAccountRole(arn string) Transformation {
	return func(in Install, o Object) {
		if in.IsDeployment(o) {
			o.Map("spec", "template").Annotate(AnnotationPodRole, arn)
			o.Map("spec", "template").Annotate(AnnotationPodRoleSource, sourceServiceAccount)
		}
	}
}

// WantsPodIdentity reports whether a pod or template with these annotations is to get its role from an association.
func WantsPodIdentity(annotations map[string]string) bool {
	return annotations[AnnotationPodRole] != "" && annotations[AnnotationPodRoleSource] == ""
}

// RestartOnRoleChange puts the role in the pod template.
func RestartOnRoleChange(in Install, o Object) {
	if in.IsDeployment(o) {
		o.Map("spec", "template").Annotate(AnnotationPodRole, SlotRoleArn)
	}
}
