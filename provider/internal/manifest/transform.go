package manifest

import "slices"

// Slot is a placeholder that is replaced by another resource's output when the object is registered. It is a type of
// its own and not a special string, so no text from a user can be mistaken for a slot.
type Slot string

// The slots. SlotCA, SlotCert and SlotKey are filled with base64.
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
	// AnnotationRevision changes whenever the trust gate edits the live webhooks, so that Pulumi always updates them
	// afterwards. Without it, reverting an interrupted change would leave the gate's edit in place, because the
	// webhooks' inputs would match the state.
	AnnotationRevision = "awslbc/revision"
	// AnnotationDigest is a digest of a webhook configuration without its CA. It shows whether the live configuration
	// differs in anything but the CA that cert-manager injects.
	AnnotationDigest = "awslbc/digest"
	// AnnotationPodRole restarts the pods when their role changes, because a pod gets its credentials only when it
	// starts.
	AnnotationPodRole = "awslbc/role-arn"
	// AnnotationPodRoleSource restarts the pods when the same role moves between IRSA and Pod Identity.
	AnnotationPodRoleSource = "awslbc/role-source"
	// AnnotationAttempt holds a number that is raised to make Pulumi write every object again. That is needed after a
	// run's writes were undone in the cluster, because the state still has them.
	AnnotationAttempt = "awslbc/adoption-attempt"
	// AnnotationRole is how EKS finds a service account's role.
	AnnotationRole = "eks.amazonaws.com/role-arn"
	// AnnotationInjectCA makes cert-manager overwrite every caBundle.
	AnnotationInjectCA = "cert-manager.io/inject-ca-from"
)

// sourceServiceAccount is the value of AnnotationPodRoleSource under IRSA. Under Pod Identity the annotation is
// absent.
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

// fillSecret puts slots in place of the Secret's name and of the chart's certificate. A new certificate gets a Secret
// with a new name, so the pods roll to it and do not have to wait for the kubelet to refresh a mount.
func fillSecret(in Install, o Object) {
	if in.IsSecret(o) {
		o.Set(SlotSecretName, "metadata", "name")
		o["data"] = map[string]any{"ca.crt": SlotCA, "tls.crt": SlotCert, "tls.key": SlotKey}
	}
}

// mountSecret makes the pods follow the Secret's name. Under cert-manager the name stays the chart's.
func mountSecret(in Install, o Object) {
	if in.IsDeployment(o) && in.Certificate == "" {
		CertificateVolume(o)["secretName"] = SlotSecretName
	}
}

// trustCA puts a slot in every caBundle. It does so under cert-manager too, because cert-manager injects the CA only
// after the webhooks exist, and until then they would refuse requests.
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
		// A DELETE request has no object, so the condition would be an error, and the request would be refused.
		hasObject := onlyServices && !slices.ContainsFunc(rules[0].Texts("operations"),
			func(op string) bool { return op != "CREATE" && op != "UPDATE" })
		if hasObject && len(hook.Items("matchConditions")) == 0 {
			hook["matchConditions"] = []any{map[string]any{"name": "load-balancers-without-class", "expression": MutatedServices}}
		}
	}
}

// sleepBeforeStop adds a preStop sleep, so that a rollout drops no request. The sleep counts against the grace
// period, so the period is extended by as much.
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
	in.annotatePods(o, AnnotationPodRoleSource, sourceServiceAccount)
}

// FollowAccountRole restarts the pods when a role changes that the user's own values put on the service account. It
// gives the pod template the same annotations as AnnotateRole and RestartOnRoleChange do.
func FollowAccountRole(arn string) Transformation {
	return func(in Install, o Object) {
		in.annotatePods(o, AnnotationPodRole, arn)
		in.annotatePods(o, AnnotationPodRoleSource, sourceServiceAccount)
	}
}

// WantsPodIdentity reports whether a pod or template with these annotations is to get its role from an association.
func WantsPodIdentity(annotations map[string]string) bool {
	return annotations[AnnotationPodRole] != "" && annotations[AnnotationPodRoleSource] == ""
}

// RestartOnRoleChange puts the role's ARN in the pod template, so that a new role rolls the pods.
func RestartOnRoleChange(in Install, o Object) { in.annotatePods(o, AnnotationPodRole, SlotRoleArn) }

// annotatePods annotates the pod template, if o is the controller's Deployment.
func (in Install) annotatePods(o Object, key string, value any) {
	if in.IsDeployment(o) {
		o.Map("spec", "template").Annotate(key, value)
	}
}
