package preflight

import (
	"os"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/risk"
)

const (
	envAllow = "AWSLBC_ALLOW"

	allowClusterNameChange = "cluster-name-change"
	allowCRDDowngrade      = "crd-downgrade"
)

// Allowances are the changes that are refused unless the user accepts them.
var Allowances = []string{risk.Consent, allowClusterNameChange, allowCRDDowngrade, adopt.AllowRetainedChart}

// Allows reports whether the input allow or the environment accepts a change.
func Allows(input []string, what string) bool {
	return slices.Contains(input, what) || slices.Contains(strings.Fields(strings.ReplaceAll(os.Getenv(envAllow), ",", " ")), what)
}
