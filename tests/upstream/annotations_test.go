package upstream

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func TestTheAnnotationsAreTheControllers(t *testing.T) {
	constants := controllerFile(t, "pkg/annotations/constants.go")

	// The controller builds these keys where it reads them.
	want := []string{
		"alb.ingress.kubernetes.io/actions", "alb.ingress.kubernetes.io/conditions", "alb.ingress.kubernetes.io/transforms",
		"service.beta.kubernetes.io/actions",
	}
	prefixes := map[string]string{"Ingress": "alb.ingress.kubernetes.io/", "Svc": "service.beta.kubernetes.io/"}
	for _, match := range regexp.MustCompile(`\b(Ingress|Svc)(?:LB)?Suffix\w+\s*=\s*"([^"]+)"`).FindAllStringSubmatch(constants, -1) {
		want = append(want, prefixes[match[1]]+match[2])
	}
	var have []string
	for _, key := range lbc.AnnotationsOf("Service") {
		have = append(have, strings.TrimSuffix(key, "."))
	}
	assert.ElementsMatch(t, want, have)
}
