package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/allow"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestChangesThatAreRefused(t *testing.T) {
	helm := func(s *scene) { s.anew(); s.underHelm() }
	terminating := func(ref manifest.Ref) func(*scene) {
		return func(s *scene) {
			s.anew()
			s.CRDs = []manifest.CRD{{Name: "bindings"}}
			s.put(ref, metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}, Finalizers: []string{"example.com/held"}})
		}
	}
	for name, c := range map[string]struct {
		edit func(*scene)
		says string
	}{
		"nothing":               {func(*scene) {}, ""},
		"an old cluster":        {func(s *scene) { s.Version = "v1.29.15-eks-1" }, "needs 1.30 or later"},
		"clusterName":           {func(s *scene) { s.Install.ClusterName = "other" }, `uses "demo"`},
		"clusterName, allowed":  {func(s *scene) { s.Install.ClusterName, s.Allow.Listed = "other", []string{allowClusterNameChange} }, ""},
		"namespace":             {func(s *scene) { s.Install.Namespace = "other" }, "namespace: the running"},
		"selector":              {func(s *scene) { s.Install.Selector = "app=other" }, "values.nameOverride"},
		"a second stack":        {func(s *scene) { s.anew(); s.Adopt = true }, `component "lbc" of stack infra/prod`},
		"a released install":    {func(s *scene) { s.anew(); s.Adopt, s.Records[0].Released = true, true }, ""},
		"a killed first try":    {func(s *scene) { s.anew(); s.Objects, s.Running, s.Records[0].Unconfirmed = nil, nil, true }, ""},
		"a first run under way": {func(s *scene) { s.anew(); s.Objects, s.Running = nil, nil }, "belong to"},
		"a loser's old record":  {func(s *scene) { s.Records = append(s.Records, &Record{ID: "3", Objects: s.Claim.Entries}) }, ""},
		"no record, a new name": {func(s *scene) { s.anew(); s.Adopt, s.Records = true, nil }, "give it an alias"},
		"no record, another ID": {func(s *scene) { s.Records = nil; s.putAll(madeBy("3")) }, "another awslbc component"},
		"a Helm release":        {helm, "set `adopt: true`"},
		"a Helm release, taken": {func(s *scene) { helm(s); s.Adopt = true }, ""},
		"kept in ConfigMaps":    {func(s *scene) { helm(s); s.Adopt, s.Helm.InConfigMaps = true, true }, "in ConfigMaps"},
		"another Helm release":  {func(s *scene) { helm(s); s.Adopt, s.Install.ReleaseName = true, "x" }, "releaseName and namespace to match"},
		"a terminating CRD":     {terminating(manifest.CRDRef("bindings")), "kubectl get bindings --all-namespaces"},
		"a terminating Service": {terminating(service), "finalizers example.com/held"},
		"Auto Mode's class": {func(s *scene) {
			s.Adopt = true
			s.Classes = []*networkingv1.IngressClass{{ObjectMeta: metav1.ObjectMeta{Name: "alb"}, Spec: networkingv1.IngressClassSpec{Controller: "eks.amazonaws.com/alb"}}}
		}, "pick another ingressClass"},
	} {
		s := working()
		c.edit(s)
		if err := s.decide(Up).Refusal; c.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.says, name)
		}
	}
}

func TestAnEntryOfAllowAcceptsOneChange(t *testing.T) {
	entry := []string{allowClusterNameChange}
	for name, c := range map[string]struct {
		allow    Allow
		standing []string
		// pending is the cluster name that an unfinished `up` was allowed to change to.
		pending, env, says string
	}{
		"a new entry":                {allow: Allow{Listed: entry}},
		"another entry":              {allow: Allow{Listed: []string{risk.Consent}}, says: "add `allow:"},
		"a standing entry":           {allow: Allow{Listed: entry}, standing: entry, says: "came with an earlier `up`"},
		"a retry":                    {allow: Allow{Listed: entry}, standing: entry, pending: "other"},
		"a retry of another change":  {allow: Allow{Listed: entry}, standing: entry, pending: "third", says: "came with an earlier `up`"},
		"a retry without the entry":  {standing: entry, pending: "other", says: "add `allow:"},
		"the variable":               {allow: Allow{Listed: entry}, standing: entry, env: "crd-downgrade, cluster-name-change"},
		"a preview that cannot know": {allow: Allow{Unknown: true}},
	} {
		t.Setenv(allow.Variable, c.env)
		s := working()
		if c.pending != "" {
			s.Install.ClusterName = c.pending
			s.Records[0].Consents = map[string]string{entry[0]: s.subjectOf(entry[0])}
		}
		s.Install.ClusterName, s.Allow, s.Standing, s.Overrides = "other", c.allow, c.standing, FromEnvironment()
		if d := s.decide(Up); c.says == "" {
			assert.NoError(t, d.Refusal, name)
			assert.Len(t, d.Notices, 1, name)
		} else {
			assert.ErrorContains(t, d.Refusal, c.says, name)
			assert.NotContains(t, consents(s.Request, s.Snapshot), entry[0], name)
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
		s := working()
		s.underHelm()
		s.Adopt, s.Versions = true, c.asked
		s.Versions.Chart, s.Controller, s.Settings.Version = "3.7.1", "3.7.1", "3.7.1"
		s.Running.Spec.Template.Spec.Containers[0].Image = "lbc:" + c.tag
		if c.chart != "" {
			s.Running.Labels = map[string]string{manifest.LabelChart: "aws-load-balancer-controller-" + c.chart}
		}
		if err := s.decide(Up).Refusal; c.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.says, name)
		}
		// Once the install is the component's, adopt may stay in the program through an upgrade.
		s.putAll(madeBy("1"))
		assert.NoError(t, s.decide(Up).Refusal, name)
	}
}
