package risk

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func ruledIn(tables ...map[string]lbc.Effect) (names []string) {
	for _, table := range tables {
		for name, effect := range table {
			if effect.Verdict == lbc.Ruled {
				names = append(names, name)
			}
		}
	}
	return names
}

func TestJustTheSettingsAccountedForByARuleHaveOne(t *testing.T) {
	read := []string{lbc.GateOldAccelerators}
	for _, r := range rules {
		if r.setting != readsDefaultClass && r.setting != readsParamsTargetType {
			read = append(read, r.setting)
		}
	}
	assert.ElementsMatch(t, ruledIn(lbc.FlagEffects, lbc.GateEffects), read)

	var fields []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Params]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, name)
	}
	assert.ElementsMatch(t, ruledIn(lbc.ParamEffects), fields)
}

func TestTheGatesOfOlderControllersAreAccountedForToo(t *testing.T) {
	assert.ElementsMatch(t, slices.Collect(maps.Keys(lbc.FeatureGates)), slices.Collect(maps.Keys(lbc.GateEffects)))
}
