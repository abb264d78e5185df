package gate

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestChangesThatAreRefused(t *testing.T) {
	terminating := func(ref manifest.Ref) func(*scene) {
		return func(s *scene) {
			s.args.CRDs = []manifest.CRD{{Name: "bindings"}}
			s.put(ref, metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now()), Finalizers: []string{"example.com/held"}})
		}
	}
	renamed := func(s *scene) { s.args.ClusterName = "other" }
	public := func(s *scene) { s.renders(publicScheme) }
	allowing := func(entry string) func(*scene) { return func(s *scene) { s.Settings.Allow = []string{entry} } }
	released := func(s *scene) { s.objects[ownRecord].Annotate("awslbc/released", "true") }
	noObjects := without(class, service, mounted, deployment, webhooks)
	theirRole := func(manager, asked string) func(*scene) {
		return func(s *scene) {
			account := manifest.CoreRef(manifest.KindServiceAccount, "ns", "lbc")
			s.Install.Entries = append(s.Install.Entries, ownership.Entry{Ref: account, Shared: true})
			s.Settings.Identity = iam.Identity{Given: true, Role: manifest.Digest(asked)}
			fields := metav1.NewFieldsV1(`{"f:metadata":{"f:annotations":{"f:` + manifest.AnnotationRole + `":{}}}}`)
			s.put(account, metav1.ObjectMeta{
				Annotations:   map[string]string{manifest.AnnotationRole: "theirs"},
				ManagedFields: []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: fields}},
			})
		}
	}
	loser := func(s *scene) {
		s.putRecord("awslbc-3", ownership.Record{ID: "3", Owners: []string{another}, Objects: s.Install.Entries})
	}

	for name, c := range map[string]struct {
		edits edits
		says  string
	}{
		"nothing":                 {nil, ""},
		"an old cluster":          {edits{func(s *scene) { s.version = "v1.29.15-eks-1" }}, "needs 1.30 or later"},
		"clusterName":             {edits{renamed}, `uses "demo"`},
		"clusterName, allowed":    {edits{renamed, allowing(allow.ClusterNameChange)}, ""},
		"a new scheme":            {edits{withALB, public}, "Ingress default/app"},
		"a new scheme, allowed":   {edits{withALB, public, allowing(allow.Replacement)}, ""},
		"a transform that stays":  {edits{func(s *scene) { s.runs("--cluster-name=by-transform") }}, ""},
		"namespace":               {edits{func(s *scene) { s.Install.Namespace = "other" }}, "namespace: the running"},
		"selector":                {edits{func(s *scene) { s.args.Selector = "app=other" }}, "values.nameOverride"},
		"a second stack":          {edits{anew, adopt}, `component "lbc" of stack infra/prod`},
		"a released install":      {edits{anew, adopt, released}, ""},
		"a killed first try":      {edits{inRecord(func(r *ownership.Record) { r.Unconfirmed = true }), anew, noObjects}, ""},
		"a first run under way":   {edits{anew, noObjects}, "belong to"},
		"a loser's old record":    {edits{loser}, ""},
		"no record, a new name":   {edits{anew, adopt, noRecord}, "give it an alias"},
		"no record, another ID":   {edits{noRecord, func(s *scene) { s.putAll(madeBy("3")) }}, "another awslbc component"},
		"a Helm release":          {edits{anew, underHelm}, "set `adopt: true`"},
		"a terminating CRD":       {edits{terminating(manifest.CRDRef("bindings"))}, "kubectl get bindings --all-namespaces"},
		"a terminating Service":   {edits{terminating(service)}, "finalizers example.com/held"},
		"Auto Mode's class":       {edits{func(s *scene) { s.objects[class].Set("eks.amazonaws.com/alb", "spec", "controller") }}, "pick another ingressClass"},
		"another owner's role":    {edits{theirRole("eksctl", "ours")}, "has given it the role theirs"},
		"the same role":           {edits{theirRole("eksctl", "theirs")}, ""},
		"a role that awslbc gave": {edits{theirRole(manifest.FieldManager, "ours")}, ""},
	} {
		says(t, working(t, c.edits...).preflight(true), c.says, name)
	}
}

func TestControllersAndClassesThatCannotStandSideBySide(t *testing.T) {
	other := deployment.Named("b", "other")
	neighbour := func(namespace string, flags ...string) func(*scene) {
		return func(s *scene) {
			ref := other.Named(namespace, "other")
			s.put(ref, metav1.ObjectMeta{Labels: map[string]string{manifest.LabelName: lbc.Name}})
			s.objects[ref]["spec"] = prop.FromJSON(controllerWith(flags...).Spec)
		}
	}
	watchesX := func(s *scene) { s.renders("--watch-namespace=x") }
	watchedX := func(s *scene) {
		s.runs("--watch-namespace=x")
		s.formerArgs.Balancers.Flags = map[string]string{lbc.FlagWatchNamespace: "x"}
	}
	stopped := func(s *scene) { s.objects[other].Set(0, "spec", "replicas") }
	isDefault := func(ref manifest.Ref) func(*scene) {
		return func(s *scene) {
			s.put(ref, madeBy("1"))
			s.objects[ref].Annotate(networkingv1.AnnotationIsDefaultIngressClass, "true")
		}
	}
	nginx := isDefault(class.Named("", "nginx"))
	asDefault := func(s *scene) { s.args.Balancers.Classes = map[string]risk.Class{"alb": {ALB: true, Default: true}} }
	gates := func(set string) func(*scene) { return func(s *scene) { s.renders("--feature-gates=" + set) } }

	for name, c := range map[string]struct {
		edits            edits
		refusal, warning string
	}{
		"a second controller":              {edits: edits{neighbour("b", "--ingress-class=b"), anew, empty}, refusal: "same Ingresses"},
		"that watches the same namespace":  {edits: edits{neighbour("b", "--watch-namespace=x"), watchesX, anew, empty}, refusal: "same Ingresses"},
		"when only one watches":            {edits: edits{neighbour("b"), watchesX, anew, empty}, refusal: "same Ingresses"},
		"that watches another":             {edits: edits{neighbour("b", "--watch-namespace=y"), watchesX, anew, empty}},
		"from the same namespace":          {edits: edits{neighbour("ns", "--watch-namespace=y"), watchesX, anew, empty}, refusal: "never lead"},
		"with a Lease of its own":          {edits: edits{neighbour("ns", "--watch-namespace=y", "--leader-election-id=y"), watchesX, anew, empty}},
		"beside one that is scaled to 0":   {edits: edits{neighbour("b"), stopped, anew, empty}},
		"beside one that came later":       {edits: edits{neighbour("b")}, warning: "same Ingresses"},
		"that comes to watch all":          {edits: edits{neighbour("b", "--watch-namespace=y"), watchedX}, refusal: "same Ingresses"},
		"a second default class":           {edits: edits{nginx, asDefault}, refusal: "IngressClass is nginx"},
		"the only one":                     {edits: edits{asDefault}},
		"two that are there already":       {edits: edits{nginx, isDefault(class), asDefault}},
		"a Gateway gate with no CRDs":      {edits: edits{gates("NLBGatewayAPI=true")}, refusal: "gatewayApi"},
		"one that only the live pods have": {edits: edits{func(s *scene) { s.runs("--feature-gates=NLBGatewayAPI=true") }}},
		"one that is off":                  {edits: edits{gates("NLBGatewayAPI=false")}},
		"one that needs another to matter": {edits: edits{gates("GatewayListenerSet=true")}},
		"CRDs that a preview may not see":  {edits: edits{gates("ALBGatewayAPI=true"), func(s *scene) { s.Settings.AfterCRDs = true }}},
	} {
		s := working(t, c.edits...)
		says(t, s.preflight(true), c.refusal, name)
		assert.Contains(t, s.warnings(), c.warning, name)
		assert.Equal(t, c.warning == "", s.warnings() == "", name)
	}
}

func TestWhichClusterItIs(t *testing.T) {
	elsewhere := func(s *scene) { s.put(system, metav1.ObjectMeta{UID: "another"}) }
	older := func(s *scene) { s.Install.Cluster = "" }
	unlabelled := func(s *scene) { s.putAll(madeBy("")) }

	for name, c := range map[string]struct {
		edits                  edits
		gone                   bool
		up, destroy, retargets bool
	}{
		"its own":                           {up: true, destroy: true},
		"another, with Helm's controller":   {edits: edits{elsewhere, underHelm}, retargets: true},
		"a copy, record and all":            {edits: edits{elsewhere}, retargets: true},
		"one that was made again":           {edits: edits{elsewhere, empty}, gone: true, up: true, retargets: true},
		"the same, with Helm's controller":  {edits: edits{elsewhere, underHelm}, gone: true, retargets: true},
		"an older state with its record":    {edits: edits{older}, up: true, destroy: true},
		"an older state with its objects":   {edits: edits{older, noRecord, unlabelled}, up: true},
		"an older state and an empty place": {edits: edits{older, empty}, retargets: true},
	} {
		t.Setenv(allow.Variable, map[bool]string{true: allow.ClusterGone}[c.gone])
		s := working(t, c.edits...)
		assert.Equal(t, c.up, s.preflight(true) == nil, name)
		assert.Equal(t, c.destroy, s.observe().WhyNotProvenHere() == "", name)
		assert.Equal(t, c.retargets, s.observe().IsNewCluster(), name)
	}
}

func TestARecordThatCannotBeReadMattersOnlyIfItMayClaimTheObjects(t *testing.T) {
	for name, c := range map[string]struct {
		record string
		edits  edits
		says   string
	}{
		"beside the install's own":      {"awslbc-ns.other", nil, ""},
		"when only its own is missing":  {"awslbc-ns.other", edits{noRecord}, ""},
		"at a first install":            {"awslbc-ns.other", edits{anew, empty}, ""},
		"under the install's name":      {"awslbc-ns.lbc", edits{anew, empty}, "cannot be read"},
		"under the install's ID":        {"awslbc-1", edits{noRecord}, "cannot be read"},
		"when another made its objects": {"awslbc-ns.other", edits{anew, noRecord, adopt}, "cannot be read"},
	} {
		s := working(t, c.edits...)
		s.putRecord(c.record, "damaged")
		says(t, s.preflight(true), c.says, name)
	}
}

func TestThePreflightGateRunsForDriftThatItMustJudge(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*scene)
		want Verdict
	}{
		"none":                 {func(*scene) {}, Same},
		"a missing Deployment": {without(deployment), Same},
		"a missing record":     {noRecord, Update},
		"Helm's Deployment":    {func(s *scene) { s.put(deployment, madeByHelm()) }, Update},
		"an unfinished up":     {inRecord(func(r *ownership.Record) { r.Consents = map[string]string{allow.Replacement: "x"} }), Update},
		"an older state":       {func(s *scene) { s.Install.Cluster = "" }, Update},
		"another stack's":      {inRecord(func(r *ownership.Record) { r.ID, r.Owners = "3", []string{another} }), Update},
	} {
		s := working(t, c.edit)
		verdict, err := comparePreflight(t.Context(), s.operation(false), s.args)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, verdict, name)
	}
}

func TestAPreviewForecastsWhatIsPruned(t *testing.T) {
	old, theirs := mounted.Named("ns", "tls-aaaaaaaaaa"), mounted.Named("ns", "tls-bbbbbbbbbb")
	s := working(t, inRecord(func(r *ownership.Record) { r.Add(ownership.Entry{Ref: budget}) }))
	s.put(budget, madeBy("1"))
	s.put(old, madeBy("1"))
	s.put(theirs, metav1.ObjectMeta{})

	require.NoError(t, s.preflight(true))
	assert.Contains(t, s.warnings(), budget.String())
	pruning, err := s.observe().Prune()
	require.NoError(t, err)
	assert.ElementsMatch(t, []manifest.Ref{old, budget}, ownership.RefsOf(pruning.Remove))

	without(service)(s)
	_, err = s.observe().Prune()
	assert.ErrorContains(t, err, "lacks part of the install")
}

func TestOnlyALeftoverThatNothingReliesOnIsCleared(t *testing.T) {
	unproven := madeBy("1")
	unproven.UID = "never recorded"
	for name, c := range map[string]struct {
		ref     manifest.Ref
		live    metav1.ObjectMeta
		cleared bool
	}{
		"in use":                 {ref: service, live: madeBy("1")},
		"never recorded":         {ref: service, live: unproven, cleared: true},
		"a certificate's Secret": {ref: mounted, live: madeBy("1"), cleared: true},
		"someone else's":         {ref: mounted},
		"another install's":      {ref: mounted, live: madeBy("3")},
		"a namespace":            {ref: ownership.NamespaceRef("ns"), live: madeBy("")},
	} {
		s := working(t)
		s.put(c.ref, c.live)
		assert.Equal(t, c.cleared, s.observe(c.ref).IsLeftover(c.ref), name)
	}
}

func TestARenameWaitsForAnUnfinishedReplacement(t *testing.T) {
	pods := func(roles ...string) func(*scene) {
		return func(s *scene) {
			for i, role := range roles {
				s.put(manifest.CoreRef("Pod", "ns", strconv.Itoa(i)), metav1.ObjectMeta{
					Labels: map[string]string{"app": "lbc"}, Annotations: map[string]string{manifest.AnnotationPodRole: role},
				})
			}
		}
	}
	secondSecret := func(o metav1.ObjectMeta) func(*scene) {
		return func(s *scene) { s.put(mounted.Named("ns", "tls-aaaaaaaaaa"), o) }
	}
	for name, c := range map[string]struct {
		edit    func(*scene)
		refused bool
	}{
		"pods of one role":     {pods("a", "a"), false},
		"pods of two":          {pods("a", "b"), true},
		"a second certificate": {secondSecret(madeBy("1")), true},
		"someone's lookalike":  {secondSecret(metav1.ObjectMeta{}), false},
	} {
		s := working(t, c.edit)
		s.Install.ID = ""
		_, err := s.observe().ByClaim().Place()
		require.NoError(t, err, name)
		s.Install.Owner += "-renamed"
		placement, err := s.observe().ByClaim().Place()
		assert.Equal(t, c.refused, err != nil, name)
		assert.Equal(t, !c.refused, slices.Contains(placement.FormerOwners, me), name)
	}
}

func TestARefreshInAnotherClusterIsRefusedWhateverElseCannotBeRead(t *testing.T) {
	s := working(t, func(s *scene) { s.failing = "/secrets" })
	_, err := refreshPreflight(t.Context(), s.operation(false))
	require.NoError(t, err)
	s.put(system, metav1.ObjectMeta{UID: "another"})
	_, err = refreshPreflight(t.Context(), s.operation(false))
	assert.ErrorContains(t, err, "no such install")
}
