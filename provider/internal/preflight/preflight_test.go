package preflight

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

const me = "urn:pulumi:prod::infra::awslbc:index:Controller::lbc"

var (
	names = manifest.Names{Namespace: "ns", ReleaseName: "lbc", Deployment: "lbc", Service: "webhook", Secret: "tls"}
	class = manifest.IngressClasses.Named("", "alb")
)

func annotated(pairs ...string) *kube.Meta {
	o := &kube.Meta{ObjectMeta: metav1.ObjectMeta{UID: "live", Annotations: map[string]string{}}}
	for i := 0; i < len(pairs); i += 2 {
		o.Annotations[pairs[i]] = pairs[i+1]
	}
	return o
}

// unchanged is an `up` that changes nothing about a working install.
func unchanged() (Change, Cluster) {
	entries := []ownership.Entry{{Ref: names.DeploymentRef()}, {Ref: class}}
	running := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "lbc"}}}}
	running.Spec.Template.Spec.Containers = []corev1.Container{{Args: []string{"--cluster-name=demo"}}}
	return Change{
			ID: "1", Was: &names, Install: manifest.Install{Names: names, ClusterName: "demo", Selector: "app=lbc"},
			Claim: ownership.Claim{Owner: me, Entries: entries},
		}, Cluster{
			Version: "v1.33.5-eks-113cf36", Running: running, Records: ownership.Records{{ID: "1", Owners: []string{me}, Objects: entries}},
			Live: ownership.Live{names.DeploymentRef(): annotated(manifest.AnnotationFieldManager, manifest.FieldManager)},
		}
}

func TestChangesThatAreRefused(t *testing.T) {
	t.Setenv(envAllow, "")
	anew := func(change *Change) { change.ID, change.Was = "2", nil }
	helm := func(change *Change, cluster *Cluster) {
		anew(change)
		cluster.Records, cluster.Live[names.DeploymentRef()] = nil, annotated("meta.helm.sh/release-name", "lbc")
	}
	for name, c := range map[string]struct {
		edit func(*Change, *Cluster)
		says string
	}{
		"nothing":        {func(*Change, *Cluster) {}, ""},
		"an old cluster": {func(_ *Change, c *Cluster) { c.Version = "v1.29.15-eks-1" }, "needs 1.30 or later"},
		"clusterName":    {func(c *Change, _ *Cluster) { c.Install.ClusterName = "other" }, `uses "demo"`},
		"clusterName, allowed": {func(c *Change, _ *Cluster) {
			c.Install.ClusterName, c.Allow.Listed = "other", []string{allowClusterNameChange}
		}, ""},
		"namespace":             {func(c *Change, _ *Cluster) { c.Install.Namespace = "other" }, "namespace: the running"},
		"selector":              {func(c *Change, _ *Cluster) { c.Install.Selector = "app=other" }, "values.nameOverride"},
		"a second stack":        {func(c *Change, _ *Cluster) { anew(c); c.Adopt = true }, `component "lbc" of stack infra/prod`},
		"a released install":    {func(c *Change, l *Cluster) { anew(c); c.Adopt, l.Records[0].Released = true, true }, ""},
		"a killed first try":    {func(c *Change, l *Cluster) { anew(c); l.Live, l.Running = nil, nil }, ""},
		"0.1.0, by a new name":  {func(c *Change, l *Cluster) { anew(c); c.Adopt, l.Records = true, nil }, "give it an alias"},
		"0.1.0, by its own":     {func(_ *Change, l *Cluster) { l.Records = nil }, ""},
		"a Helm release":        {helm, "set `adopt: true`"},
		"a Helm release, taken": {func(c *Change, l *Cluster) { helm(c, l); c.Adopt = true }, ""},
		"another Helm release":  {func(c *Change, l *Cluster) { helm(c, l); c.Adopt, c.Install.ReleaseName = true, "x" }, "releaseName and namespace to match"},
		"Auto Mode's class": {func(c *Change, l *Cluster) {
			c.Adopt, l.Live[class] = true, annotated()
			l.Classes = []*networkingv1.IngressClass{{ObjectMeta: metav1.ObjectMeta{Name: "alb"}, Spec: networkingv1.IngressClassSpec{Controller: "eks.amazonaws.com/alb"}}}
		}, "pick another ingressClass"},
	} {
		change, cluster := unchanged()
		c.edit(&change, &cluster)
		if err := Check(change, cluster); c.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.says, name)
		}
	}
}

func TestAnEntryOfAllowAcceptsOneChange(t *testing.T) {
	entry := []string{allowClusterNameChange}
	for name, c := range map[string]struct {
		allow Allow
		// pending is the cluster name that an unfinished `up` was allowed to change to.
		pending, env, says string
	}{
		"a new entry":                {allow: Allow{Listed: entry}},
		"another entry":              {allow: Allow{Listed: []string{risk.Consent}}, says: "add `allow:"},
		"a standing entry":           {allow: Allow{Listed: entry, Standing: entry}, says: "came with an earlier `up`"},
		"a retry":                    {allow: Allow{Listed: entry, Standing: entry}, pending: "other"},
		"a retry of another change":  {allow: Allow{Listed: entry, Standing: entry}, pending: "third", says: "came with an earlier `up`"},
		"a retry without the entry":  {allow: Allow{Standing: entry}, pending: "other", says: "add `allow:"},
		"the variable":               {allow: Allow{Listed: entry, Standing: entry}, env: "crd-downgrade, cluster-name-change"},
		"a preview that cannot know": {allow: Allow{Unknown: true}},
	} {
		t.Setenv(envAllow, c.env)
		change, cluster := unchanged()
		if change.Install.ClusterName = c.pending; c.pending != "" {
			cluster.Records[0].Consents = map[string]string{entry[0]: change.subjectOf(entry[0])}
		}
		change.Install.ClusterName, change.Allow = "other", c.allow
		if err := Check(change, cluster); c.says == "" {
			assert.NoError(t, err, name)
			assert.Len(t, Accepted(change, cluster), 1, name)
		} else {
			assert.ErrorContains(t, err, c.says, name)
			assert.NotContains(t, Consents(change, cluster), entry[0], name)
		}
	}
}

func TestAnAdoptionChangesNoVersionUnasked(t *testing.T) {
	for name, c := range map[string]struct {
		chart, tag string
		asked      Versions
		says       string
	}{
		"the default's version":        {chart: "3.7.1", tag: "v3.7.1"},
		"with Flux's build metadata":   {chart: "3.7.1_0a1b2c", tag: "v3.7.1"},
		"an older chart":               {chart: "1.13.0", tag: "v2.13.0", says: `version: "1.13.0"`},
		"a newer chart":                {chart: "3.8.0", tag: "v3.8.0", says: `version: "3.8.0"`},
		"a chart that is too old":      {chart: "1.4.0", tag: "v2.4.0", says: "needs chart 1.7.0 or later"},
		"only the image is pinned":     {chart: "3.6.0", tag: "v3.6.0", asked: Versions{TagAsked: true}, says: "is of chart 3.6.0"},
		"an upgrade that is asked for": {chart: "1.13.0", tag: "v2.13.0", asked: Versions{ChartAsked: true}},
		"an image of its own":          {chart: "3.7.1", tag: "v3.7.0", asked: Versions{ChartAsked: true}, says: "image.tag: "},
		"which the inputs name":        {chart: "3.7.1", tag: "v3.7.0", asked: Versions{TagAsked: true}},
		"no chart's label":             {tag: "v2.13.0", says: "lbc:v2.13.0"},
		"no label, and the same image": {tag: "v3.7.1"},
		"no version at all":            {tag: "latest", says: "lbc:latest"},
	} {
		change, cluster := unchanged()
		change.Adopt, change.Versions = true, c.asked
		change.Versions.Chart, change.Controller, change.Settings.Version = "3.7.1", "3.7.1", "3.7.1"
		cluster.Running.Spec.Template.Spec.Containers[0].Image = "lbc:" + c.tag
		if c.chart != "" {
			cluster.Running.Labels = map[string]string{manifest.LabelChart: "aws-load-balancer-controller-" + c.chart}
		}
		if err := checkAdoptedVersion(change, cluster); c.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.says, name)
		}
		// Once the install is the component's, adopt may stay in the program through an upgrade.
		cluster.Running.Annotations = map[string]string{manifest.AnnotationFieldManager: manifest.FieldManager}
		assert.NoError(t, checkAdoptedVersion(change, cluster), name)
	}
}
