package upstream

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

func TestTheAnnotationsAreTheControllers(t *testing.T) {
	source, err := toolchain.ControllerSource()
	require.NoError(t, err)
	constants, err := os.ReadFile(filepath.Join(source, "pkg", "annotations", "constants.go"))
	require.NoError(t, err)

	// The controller builds these keys where it reads them.
	want := []string{
		"alb.ingress.kubernetes.io/actions", "alb.ingress.kubernetes.io/conditions", "alb.ingress.kubernetes.io/transforms",
		"service.beta.kubernetes.io/actions",
	}
	prefixes := map[string]string{"Ingress": "alb.ingress.kubernetes.io/", "Svc": "service.beta.kubernetes.io/"}
	for _, match := range regexp.MustCompile(`\b(Ingress|Svc)(?:LB)?Suffix\w+\s*=\s*"([^"]+)"`).FindAllStringSubmatch(string(constants), -1) {
		want = append(want, prefixes[match[1]]+match[2])
	}
	var have []string
	for _, key := range lbc.AnnotationsOf("Service") {
		have = append(have, strings.TrimSuffix(key, "."))
	}
	assert.ElementsMatch(t, want, have)
}
