package lbc

// The effects that several flags share.
var (
	setsPace      = Effect{Harmless, "sets how fast the controller works"}
	changesPods   = Effect{Harmless, "changes what is added to new pods"}
	refusesNewUse = Effect{Harmless, "the webhook refuses only a new use of the annotation, and those who have it are served as before"}
	electsLeader  = Effect{JudgedElsewhere, "an update ends only when a new pod leads"}
	servesWebhook = Effect{JudgedElsewhere, "an update ends only when the new pods are ready and their webhook answers"}
	findsVPC      = Effect{Unseen, "only AWS knows which VPC has the tags"}
)

// FlagEffects accounts for each flag of the supported controllers, also those that only a transform can set.
var FlagEffects = map[string]Effect{
	FlagBackendSecurityGroups: {Ruled, "off, an object with its own security groups that wants the backends' rules managed fails"},
	FlagDefaultScheme:         {Ruled, "a load balancer of another scheme is replaced"},
	FlagDefaultTargetType:     {Ruled, "a target group of another type is replaced"},
	FlagExternalTags:          {Ruled, "an object that sets one of these tags fails"},
	FlagIngressClass:          {Ruled, "decides which Ingresses keep their load balancers"},
	FlagLoadBalancerClass:     {Ruled, "decides which Services keep their load balancers"},
	FlagRegion:                {Ruled, "load balancers in another region are not found"},
	FlagTolerateNoAction:      {Ruled, "off, an Ingress that names a missing action fails"},
	FlagTolerateNoService:     {Ruled, "off, an Ingress that names a missing Service fails"},
	FlagVPC:                   {Ruled, "load balancers in another VPC are not found"},
	FlagWatchNamespace:        {Ruled, "objects in other namespaces are not seen"},

	FlagClusterName:             {JudgedElsewhere, "a new name needs its own entry of allow"},
	FlagFeatureGates:            {JudgedElsewhere, "GateEffects has each gate"},
	"enable-leader-election":    electsLeader,
	"leader-election-id":        electsLeader,
	"leader-election-namespace": electsLeader,
	"health-probe-bind-addr":    servesWebhook,
	"kube-ca-pem-filepath":      servesWebhook,
	"webhook-bind-port":         servesWebhook,
	"webhook-cert-dir":          servesWebhook,
	"webhook-cert-file":         servesWebhook,
	"webhook-key-file":          servesWebhook,

	"allowed-certificate-authority-arns":     {Unseen, "an object fails if no certificate of these authorities covers its hosts"},
	"aws-api-endpoints":                      {Unseen, "the endpoint may not answer, or may stand for another account"},
	"aws-vpc-tag-key":                        findsVPC,
	"aws-vpc-tags":                           findsVPC,
	"backend-security-group":                 {Unseen, "objects fail if the group is not in their VPC"},
	"default-pca-arn":                        {Unseen, "the authority must issue the certificates that the controller creates"},
	"default-ssl-policy":                     {Unseen, "a listener is changed in place, and fails if AWS has no such policy for it"},
	"disable-restricted-sg-rules":            {Unseen, "the backends' rules are changed in place, and narrow ones can exceed a quota"},
	"kubeconfig":                             {Unseen, "the file may lead to another cluster"},
	"required-secrets-label":                 {Unseen, "an object fails if its OIDC Secret lacks the label, and users' Secrets are not read"},
	"service-target-eni-security-group-tags": {Unseen, "targets fail unless just one security group of their interface has the tags"},

	"enable-manage-backend-security-group-rules": {Unseen, "the backends' rules come or go, and only AWS knows if others admit the traffic"},

	"default-tags":                          {Harmless, "tags are changed in place, and of two with one key one wins"},
	"disable-ingress-class-annotation":      refusesNewUse,
	"disable-ingress-group-name-annotation": refusesNewUse,
	"enable-endpoint-slices":                {Harmless, "reads the same targets from another API"},
	"enable-shield":                         {Harmless, "off, a protection stays as it is, and the rest is reconciled"},
	"enable-waf":                            {Harmless, "off, a web ACL stays as it is, and the rest is reconciled"},
	"enable-wafv2":                          {Harmless, "off, a web ACL stays as it is, and the rest is reconciled"},
	FlagLogLevel:                            {Harmless, "changes the log alone"},
	"max-targets-per-target-group":          {Harmless, "limits the targets that are added, and removes none"},
	"metrics-bind-addr":                     {Harmless, "moves the metrics alone"},

	"enable-pod-readiness-gate-inject":           changesPods,
	"quic-cid-encryption-use-pod-identity":       changesPods,
	"quic-cid-key-dir-environment-variable-name": changesPods,
	"quic-cid-key-mount-path":                    changesPods,
	"quic-environment-variable-name":             changesPods,

	"alb-gateway-max-concurrent-reconciles":            setsPace,
	"aws-api-throttle":                                 setsPace,
	"aws-max-retries":                                  setsPace,
	"gateway-class-max-concurrent-reconciles":          setsPace,
	"globalaccelerator-max-concurrent-reconciles":      setsPace,
	"globalaccelerator-max-exponential-backoff-delay":  setsPace,
	"ingress-max-concurrent-reconciles":                setsPace,
	"lb-stabilization-monitor-interval":                setsPace,
	"nlb-gateway-max-concurrent-reconciles":            setsPace,
	"service-max-concurrent-reconciles":                setsPace,
	"sync-period":                                      setsPace,
	"targetgroupbinding-max-concurrent-reconciles":     setsPace,
	"targetgroupbinding-max-exponential-backoff-delay": setsPace,
	"targetgroupbinding-requeue-duration":              setsPace,
}
