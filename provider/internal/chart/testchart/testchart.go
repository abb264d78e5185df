// Package testchart gives tests the upstream chart.
package testchart

import (
	"os"
	"testing"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

// Dir returns the chart's folder, which `make test` sets up.
func Dir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("AWSLBC_TEST_CHART")
	if dir == "" {
		t.Fatal("AWSLBC_TEST_CHART is not set; run `make test`, or `eval \"$(make -s env)\"` first")
	}
	return dir
}

// Load returns the chart.
func Load(t testing.TB) *chart.Chart {
	t.Helper()
	c, err := chart.Open(Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	return c
}
