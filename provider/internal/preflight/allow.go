package preflight

import (
	"os"
	"slices"
	"strings"
)

const (
	envAllow = "AWSLBC_ALLOW"

	allowClusterNameChange = "cluster-name-change"
	allowCRDDowngrade      = "crd-downgrade"
)

func (change Change) allows(what string) bool {
	return slices.Contains(change.Allow, what) || slices.Contains(strings.Fields(strings.ReplaceAll(os.Getenv(envAllow), ",", " ")), what)
}
