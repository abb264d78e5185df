package upstream

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func TestUnreadKeyGetsTheNearestRealOne(t *testing.T) {
	for text, want := range map[string]string{
		"serviceaccount: {create: false}":  `^values.serviceaccount: chart ` + lbc.NewestChart + ` .*mean serviceAccount\?`,
		"replicas: 3":                      `^values.replicas: .*mean replicaCount\?`,
		"cluster-name: a":                  `mean clusterName\?`,
		"toleratoins: []":                  `mean tolerations\?`,
		"podSecurityContxt: null":          `mean podSecurityContext\?`,
		"serviceAccount: {annotation: {}}": `^values.serviceAccount.annotation: .*mean serviceAccount.annotations\?`,
		"certManager: {renewBefor: 1h}":    `mean certManager.renewBefore\?`,
		"featureGates: {A: true}":          `mean controllerConfig.featureGates\?`,
		"image: {replicaCount: 1}":         `mean replicaCount\?`,
		"image.tag: v1":                    `^values\["image.tag"\]: .*image: {tag: ...}$`,
		"ingressClassParams: {scheme: a}":  `mean ingressClassParams.spec.scheme\?`,
		"defaultIngressClass: true":        `mean ingressClassConfig.default\?`,
		"serviceAccountName: a":            `mean serviceAccount.name\?`,
		"imageTag: a":                      `mean image.tag\?`,
		"banana: 1":                        `remove it`,
	} {
		warnings := valuecheck.Unread(loadChart(t), parseValues(t, text))
		require.Len(t, warnings, 1, text)
		assert.Regexp(t, want, warnings.Error())
	}
}

func onlyWarning(t *testing.T, text string) string {
	t.Helper()
	warnings := valuecheck.Unread(loadChart(t), parseValues(t, text))
	require.Len(t, warnings, 1, text)
	return warnings.Error()
}

func TestUmbrellaChartsValuesAreSaidToBeNestedTooDeep(t *testing.T) {
	assert.Regexp(t, `^values\["aws-load-balancer-controller"\]: .*one level too deep.*none of them applies; move them`,
		onlyWarning(t, "aws-load-balancer-controller: {clusterName: prod, replicaCount: 3}"))
	assert.Contains(t, onlyWarning(t, "awsLoadBalancerController: {clusterName: prod}"), "too deep")
	assert.NotContains(t, onlyWarning(t, "external-dns: {replicaCount: 3, resources: {}}"), "too deep",
		"another subchart's settings must not be moved up")
}

func TestKeyWithNoNearMatchGetsNoSuggestion(t *testing.T) {
	for _, name := range []string{"global", "metrics", "service", "ingress", "example.com"} {
		assert.Regexp(t, "has no effect; remove it", onlyWarning(t, name+": {a: b}"))
	}
}

func TestKeyWrittenAsForSetIsShownNested(t *testing.T) {
	const role = "serviceAccount: {annotations: {eks.amazonaws.com/role-arn: ...}}"
	for text, want := range map[string]string{
		`"serviceAccount.create": hunter2`:                                 "serviceAccount: {create: ...}",
		`resources.limits.cpu: hunter2`:                                    "resources: {limits: {cpu: ...}}",
		`tolerations[0].key: hunter2`:                                      "tolerations: [{key: ...}]",
		`serviceAccount: {annotations.team: hunter2}`:                      "annotations: {team: ...}",
		`serviceAccount.annotations.eks\.amazonaws\.com/role-arn: hunter2`: role,
		`serviceAccount.annotations.eks.amazonaws.com/role-arn: hunter2`:   role,
	} {
		_, form, _ := strings.Cut(onlyWarning(t, text), "so write it as ")
		assert.Equal(t, want, form)
	}
}

func TestFreeFormAndUndeclaredKeysGetNoWarning(t *testing.T) {
	c := loadChart(t)
	assert.Empty(t, valuecheck.Unread(c, c.Defaults()))
	assert.Empty(t, valuecheck.Unread(c, map[string]any{"image": struct{ marker []int }{}}))
	assert.Empty(t, valuecheck.Unread(c, parseValues(t, `
securityContext: {capabilities: {drop: [ALL]}}
livenessProbe: {httpGet: {host: a}}
env: {A: b}
defaultTags: {team: a}
controllerConfig: {featureGates: {Anything: true}}
serviceAccount: {annotations: {a.b/c: d}}
certManager: {issuerRef: {name: a}, renewBefore: 1h}
autoscaling: {autoscaleBehavior: {scaleDown: {}}}
annotations: {a: b}
creator: eks
envFrom: []
envSecretName: a
`)))
}

func TestKeyReadByATemplatedValueGetsNoWarning(t *testing.T) {
	given := parseValues(t, `{clusterName: "{{ .Values.global.cluster }}", global: {cluster: prod}}`)
	assert.Empty(t, valuecheck.Unread(loadChart(t), given))
}
