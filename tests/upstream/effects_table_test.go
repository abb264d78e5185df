package upstream

// verdict says who judges a change of one of the controller's settings.
type verdict int

const (
	// harmless settings cannot delete or replace an existing load balancer or its target groups, nor
	// stop the controller from reconciling it. They may well change it in place.
	harmless verdict = iota + 1
	// ruled settings have a rule in the package impact/risk.
	ruled
	// onlyRejects settings can only make the controller reject an object. Its load balancer keeps serving,
	// and the controller reports the error, so the check has no rule for them.
	onlyRejects
	// judgedElsewhere settings have a check of their own.
	judgedElsewhere
	// unseen settings can do harm that the objects of the cluster do not foretell, mostly because it
	// depends on what is in AWS. docs/load-balancers.md names each among its limits.
	unseen
)

// effect is what a change of one setting does to the load balancers that exist.
type effect struct {
	verdict verdict
	reason  string
}

// gateEffects accounts for each feature gate of the supported controllers.
var gateEffects = map[string]effect{
	"GlobalAcceleratorController":  {ruled, "off, GlobalAccelerators are not reconciled"},
	"ALBGatewayAPI":                {ruled, "off, Gateways with an ALB are not reconciled"},
	"EnableCertificateManagement":  {onlyRejects, "off, an Ingress loses the HTTPS listener that its created certificate implied"},
	"EnableIPTargetType":           {onlyRejects, "off, an object with ip targets fails"},
	"GatewayListenerSet":           {ruled, "off, the listeners of ListenerSets are removed"},
	"ServiceTypeLoadBalancerOnly":  {ruled, "on, Services of other types lose their load balancers"},
	"NLBGatewayAPI":                {ruled, "off, Gateways with an NLB are not reconciled"},
	"NLBHealthCheckAdvancedConfig": {ruled, "off, a target group with a health check timeout of its own is replaced"},
	"NLBSecurityGroup":             {onlyRejects, "off, a Service whose NLB has security groups fails"},
	"EnableServiceController":      {ruled, "off, Services are not reconciled"},
	"EnableTCPUDPListener":         {ruled, "changes the protocol of a port that has both TCP and UDP, and so its target group"},
	"WeightedTargetGroups":         {onlyRejects, "off, an object that forwards to several target groups at once fails"},
	"AGAController":                {ruled, "the name of GlobalAcceleratorController before 2.17"},

	"ALBSingleSubnet":               {unseen, "off, an ALB whose subnets resolve to one fails"},
	"SubnetDiscoveryByReachability": {unseen, "decides which subnets are found"},
	"SubnetsClusterTagCheck":        {unseen, "decides which subnets are found"},
	"EnableRGTAPI":                  {unseen, "on, every reconcile needs the permission tag:GetResources"},

	"ALBTargetControlAgent":        {harmless, "adds an agent to new pods"},
	"EnableDefaultTagsLowPriority": {harmless, "decides whose value a tag gets"},
	"EndpointsFailOpen":            {harmless, "decides whether pods on a node of unknown state stay targets"},
	"EnhancedDefaultBehavior":      {harmless, "resets listener settings whose annotation is gone, in place"},
	"IngressPlanAnnotation":        {harmless, "writes the planned model to an annotation"},
	"LBCapacityReservation":        {harmless, "off, reserved capacity stays as it is, and the rest is reconciled"},
	"ListenerRulesTagging":         {harmless, "listeners and rules are found by port and priority, not by their tags"},
}

const mustAgree = "the members of a group must agree on it"

// paramEffects accounts for each field of the spec of IngressClassParams.
var paramEffects = map[string]effect{
	"group":             {ruled, "moves Ingresses to another load balancer"},
	"namespaceSelector": {ruled, "an Ingress in another namespace fails"},
	"scheme":            {ruled, "a load balancer of another scheme is replaced"},
	"targetType":        {ruled, "a target group of another type is replaced"},

	"certificateArn":   {onlyRejects, "decides whether an Ingress that names no ports listens on HTTPS, which a redirect needs"},
	"inboundCIDRs":     {onlyRejects, mustAgree + " for each port"},
	"ipAddressType":    {onlyRejects, mustAgree + ", and an IPv6 backend needs a dual stack"},
	"loadBalancerName": {onlyRejects, mustAgree + "; a load balancer that exists keeps its name"},
	"PrefixListsIDs":   {onlyRejects, "the older spelling of prefixListsIDs"},
	"prefixListsIDs":   {onlyRejects, mustAgree + " for each port"},
	"sslPolicy":        {onlyRejects, mustAgree + " for each port"},
	"sslRedirectPort":  {onlyRejects, mustAgree + ", and it must be the port of an HTTPS listener"},
	"subnets":          {onlyRejects, mustAgree + ", and on giving it by params or by annotation"},
	"tags":             {onlyRejects, mustAgree + ", and no key may be managed externally"},
	"wafv2AclArn":      {onlyRejects, mustAgree},
	"wafv2AclName":     {onlyRejects, mustAgree},

	"ipamConfiguration":           {onlyRejects, "without it, the annotations of a group's members must agree"},
	"listeners":                   {onlyRejects, "without it, the annotations of a group's members must agree"},
	"loadBalancerAttributes":      {onlyRejects, "without it, the annotations of a group's members must agree"},
	"minimumLoadBalancerCapacity": {onlyRejects, "without it, the annotations of a group's members must agree"},
}

// The effects that several flags share.
var (
	setsPace      = effect{harmless, "sets how fast the controller works"}
	changesPods   = effect{harmless, "changes what is added to new pods"}
	refusesNewUse = effect{harmless, "the webhook refuses only a new use of the annotation, and those who have it are served as before"}
	electsLeader  = effect{judgedElsewhere, "an update ends only when a new pod leads"}
	servesWebhook = effect{judgedElsewhere, "an update ends only when the new pods are ready and their webhook answers"}
	findsVPC      = effect{unseen, "only AWS knows which VPC has the tags"}
)

// flagEffects accounts for each flag of the supported controllers, also those that only a transform can set.
var flagEffects = map[string]effect{
	"enable-backend-security-group":         {onlyRejects, "off, an object with its own security groups that wants the backends' rules managed fails"},
	"default-load-balancer-scheme":          {ruled, "a load balancer of another scheme is replaced"},
	"default-target-type":                   {ruled, "a target group of another type is replaced"},
	"external-managed-tags":                 {onlyRejects, "an object that sets one of these tags fails"},
	"ingress-class":                         {ruled, "decides which Ingresses keep their load balancers"},
	"load-balancer-class":                   {ruled, "decides which Services keep their load balancers"},
	"aws-region":                            {ruled, "load balancers in another region are not found"},
	"tolerate-non-existent-backend-action":  {onlyRejects, "off, an Ingress that names a missing action fails"},
	"tolerate-non-existent-backend-service": {onlyRejects, "off, an Ingress that names a missing Service fails"},
	"aws-vpc-id":                            {ruled, "load balancers in another VPC are not found"},
	"watch-namespace":                       {ruled, "objects in other namespaces are not seen"},

	"cluster-name":              {judgedElsewhere, "a new name needs its own entry of allow"},
	"feature-gates":             {judgedElsewhere, "gateEffects has each gate"},
	"enable-leader-election":    electsLeader,
	"leader-election-id":        electsLeader,
	"leader-election-namespace": electsLeader,
	"health-probe-bind-addr":    servesWebhook,
	"kube-ca-pem-filepath":      servesWebhook,
	"webhook-bind-port":         servesWebhook,
	"webhook-cert-dir":          servesWebhook,
	"webhook-cert-file":         servesWebhook,
	"webhook-key-file":          servesWebhook,

	"allowed-certificate-authority-arns":     {unseen, "an object fails if no certificate of these authorities covers its hosts"},
	"aws-api-endpoints":                      {unseen, "the endpoint may not answer, or may stand for another account"},
	"aws-vpc-tag-key":                        findsVPC,
	"aws-vpc-tags":                           findsVPC,
	"backend-security-group":                 {unseen, "objects fail if the group is not in their VPC"},
	"default-pca-arn":                        {unseen, "the authority must issue the certificates that the controller creates"},
	"default-ssl-policy":                     {unseen, "a listener is changed in place, and fails if AWS has no such policy for it"},
	"disable-restricted-sg-rules":            {unseen, "the backends' rules are changed in place, and narrow ones can exceed a quota"},
	"kubeconfig":                             {unseen, "the file may lead to another cluster"},
	"required-secrets-label":                 {unseen, "an object fails if its OIDC Secret lacks the label, and users' Secrets are not read"},
	"service-target-eni-security-group-tags": {unseen, "targets fail unless just one security group of their interface has the tags"},

	"enable-manage-backend-security-group-rules": {unseen, "the backends' rules come or go, and only AWS knows if others admit the traffic"},

	"default-tags":                          {harmless, "tags are changed in place, and of two with one key one wins"},
	"disable-ingress-class-annotation":      refusesNewUse,
	"disable-ingress-group-name-annotation": refusesNewUse,
	"enable-endpoint-slices":                {harmless, "reads the same targets from another API"},
	"enable-shield":                         {harmless, "off, a protection stays as it is, and the rest is reconciled"},
	"enable-waf":                            {harmless, "off, a web ACL stays as it is, and the rest is reconciled"},
	"enable-wafv2":                          {harmless, "off, a web ACL stays as it is, and the rest is reconciled"},
	"log-level":                             {harmless, "changes the log alone"},
	"max-targets-per-target-group":          {harmless, "limits the targets that are added, and removes none"},
	"metrics-bind-addr":                     {harmless, "moves the metrics alone"},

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
