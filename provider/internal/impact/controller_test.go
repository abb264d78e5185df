package impact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/impact/risk"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

func TestASettingThatTheInputsDoNotChangeStaysAsItIsInTheCluster(t *testing.T) {
	// watching has a flag and params that both have the value, or neither for "".
	watching := func(value string) *Controller {
		c := Rendered(risk.New("", nil, nil, nil), "demo", "ns")
		if value != "" {
			c.Settings.Flags[lbc.FlagWatchNamespace], c.Settings.Params["alb"] = value, risk.Params{Scheme: value}
		}
		return &c
	}
	for name, c := range map[string]struct {
		live, previous *Controller
		next           string
		flag, scheme   string
	}{
		"an input that changes":             {watching("a"), watching("a"), "b", "b", "b"},
		"an input that goes":                {watching("a"), watching("a"), "", "", "a"},
		"an input that the last `up` lacks": {watching("a"), watching(""), "b", "b", "b"},
		"a transform that stays":            {watching("a"), watching(""), "", "a", "a"},
		"one that overrules an input":       {watching("a"), watching("b"), "b", "a", "a"},
		"a new install":                     {&Controller{}, nil, "b", "b", "b"},
		"objects that have been deleted":    {&Controller{}, watching("b"), "b", "b", "b"},
		"another tool's objects":            {watching("a"), nil, "b", "b", "b"},
	} {
		before := manifest.Digest(c.live)
		updated := c.live.Updated(c.previous, *watching(c.next))
		assert.Equal(t, c.flag, updated.Settings.Flags[lbc.FlagWatchNamespace], name)
		assert.Equal(t, c.scheme, updated.Settings.Params["alb"].Scheme, name)
		assert.Equal(t, before, manifest.Digest(c.live), name)
	}
}

func TestTwoDefaultClassesThatExistStopOnlyNewPods(t *testing.T) {
	two := Controller{Settings: risk.Settings{Classes: map[string]risk.Class{"alb": {ALB: true, Default: true}, "nginx": {Default: true}}}}
	change := Change{Before: two, After: two}
	change.Install.Running, change.Install.Entries = &appsv1.Deployment{}, []ownership.Entry{{Ref: manifest.IngressClasses.Named("", "alb")}}
	assert.NoError(t, change.CheckDefaultClass(false))
	assert.ErrorContains(t, change.CheckDefaultClass(true), "IngressClass is nginx")
}
