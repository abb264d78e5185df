package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADifferenceInsideTheSpreadIsATie(t *testing.T) {
	chart := sample{1.4, 1.5, 1.6, 1.5, 9}
	assert.Equal(t, "1.50 s (1.50–1.60)", chart.String())
	assert.Equal(t, "tie", sample{1.3, 1.4, 1.45, 1.55, 1.6}.against(chart))
	assert.Equal(t, "0.50", sample{0.7, 0.75, 0.8}.against(chart))
}
