package preflight

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
			CRDs:  []manifest.CRD{{Name: "things", Versions: []string{"v1beta1"}, Storage: "v1beta1"}},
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
	stored := func(cluster *Cluster) {
		crd := &liveCRD{}
		crd.Status.StoredVersions = []string{"v1"}
		cluster.CRDs = map[manifest.Ref]*liveCRD{manifest.CRDRef("things"): crd}
	}
	for name, c := range map[string]struct {
		edit func(*Change, *Cluster)
		says string
	}{
		"nothing":        {func(*Change, *Cluster) {}, ""},
		"an old cluster": {func(_ *Change, c *Cluster) { c.Version = "v1.29.15-eks-1" }, "needs 1.30 or later"},
		"clusterName":    {func(c *Change, _ *Cluster) { c.Install.ClusterName = "other" }, `uses "demo"`},
		"clusterName, allowed": {func(c *Change, _ *Cluster) {
			c.Install.ClusterName, c.Allow = "other", []string{allowClusterNameChange}
		}, ""},
		"namespace":             {func(c *Change, _ *Cluster) { c.Install.Namespace = "other" }, "namespace: the running"},
		"selector":              {func(c *Change, _ *Cluster) { c.Install.Selector = "app=other" }, "values.nameOverride"},
		"CRDs":                  {func(_ *Change, c *Cluster) { stored(c) }, "things is stored as v1"},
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
