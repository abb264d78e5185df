package lbc

// Verdict says who judges a change of one of the controller's settings.
type Verdict int

const (
	// Harmless settings cannot delete or replace an existing load balancer or its target groups, nor
	// stop the controller from reconciling it. They may well change it in place.
	Harmless Verdict = iota + 1
	// Ruled settings have a rule in the package install/risk.
	Ruled
	// JudgedElsewhere settings have a check of their own.
	JudgedElsewhere
	// Unseen settings can do harm that the objects of the cluster do not foretell, mostly because it
	// depends on what is in AWS. docs/load-balancers.md names each among its limits.
	Unseen
)

// Effect is what a change of one setting does to the load balancers that exist.
type Effect struct {
	Verdict Verdict
	Reason  string
}

// GateEffects accounts for each feature gate of the supported controllers.
var GateEffects = map[string]Effect{
	GateAccelerators:      {Ruled, "off, GlobalAccelerators are not reconciled"},
	GateALBGateways:       {Ruled, "off, Gateways with an ALB are not reconciled"},
	GateCertificates:      {Ruled, "off, an Ingress loses the HTTPS listener that its created certificate implied"},
	GateIPTargets:         {Ruled, "off, an object with ip targets fails"},
	GateListenerSets:      {Ruled, "off, the listeners of ListenerSets are removed"},
	GateLoadBalancersOnly: {Ruled, "on, Services of other types lose their load balancers"},
	GateNLBGateways:       {Ruled, "off, Gateways with an NLB are not reconciled"},
	GateNLBHealthChecks:   {Ruled, "off, a target group with a health check timeout of its own is replaced"},
	GateNLBSecurityGroups: {Ruled, "off, a Service whose NLB has security groups fails"},
	GateServiceController: {Ruled, "off, Services are not reconciled"},
	GateTCPUDPListeners:   {Ruled, "changes the protocol of a port that has both TCP and UDP, and so its target group"},
	GateWeightedTargets:   {Ruled, "off, an object that forwards to several target groups at once fails"},
	GateOldAccelerators:   {Ruled, "the name of " + GateAccelerators + " before 2.17"},

	"ALBSingleSubnet":               {Unseen, "off, an ALB whose subnets resolve to one fails"},
	"SubnetDiscoveryByReachability": {Unseen, "decides which subnets are found"},
	"SubnetsClusterTagCheck":        {Unseen, "decides which subnets are found"},
	GateTaggingAPI:                  {Unseen, "on, every reconcile needs the permission tag:GetResources"},

	"ALBTargetControlAgent":        {Harmless, "adds an agent to new pods"},
	"EnableDefaultTagsLowPriority": {Harmless, "decides whose value a tag gets"},
	"EndpointsFailOpen":            {Harmless, "decides whether pods on a node of unknown state stay targets"},
	"EnhancedDefaultBehavior":      {Harmless, "resets listener settings whose annotation is gone, in place"},
	"IngressPlanAnnotation":        {Harmless, "writes the planned model to an annotation"},
	"LBCapacityReservation":        {Harmless, "off, reserved capacity stays as it is, and the rest is reconciled"},
	GateRuleTagging:                {Harmless, "listeners and rules are found by port and priority, not by their tags"},
}

const mustAgree = "the members of a group must agree on it"

// ParamEffects accounts for each field of the spec of IngressClassParams.
var ParamEffects = map[string]Effect{
	"group":             {Ruled, "moves Ingresses to another load balancer"},
	"namespaceSelector": {Ruled, "an Ingress in another namespace fails"},
	"scheme":            {Ruled, "a load balancer of another scheme is replaced"},
	"targetType":        {Ruled, "a target group of another type is replaced"},

	"certificateArn":   {Ruled, "decides whether an Ingress that names no ports listens on HTTPS, which a redirect needs"},
	"inboundCIDRs":     {Ruled, mustAgree + " for each port"},
	"ipAddressType":    {Ruled, mustAgree + ", and an IPv6 backend needs a dual stack"},
	"loadBalancerName": {Ruled, mustAgree + "; a load balancer that exists keeps its name"},
	"PrefixListsIDs":   {Ruled, "the older spelling of prefixListsIDs"},
	"prefixListsIDs":   {Ruled, mustAgree + " for each port"},
	"sslPolicy":        {Ruled, mustAgree + " for each port"},
	"sslRedirectPort":  {Ruled, mustAgree + ", and it must be the port of an HTTPS listener"},
	"subnets":          {Ruled, mustAgree + ", and on giving it by params or by annotation"},
	"tags":             {Ruled, mustAgree + ", and no key may be managed externally"},
	"wafv2AclArn":      {Ruled, mustAgree},
	"wafv2AclName":     {Ruled, mustAgree},

	"ipamConfiguration":           {Ruled, "without it, the annotations of a group's members must agree"},
	"listeners":                   {Ruled, "without it, the annotations of a group's members must agree"},
	"loadBalancerAttributes":      {Ruled, "without it, the annotations of a group's members must agree"},
	"minimumLoadBalancerCapacity": {Ruled, "without it, the annotations of a group's members must agree"},
}
