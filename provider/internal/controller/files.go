package controller

import (
	"cmp"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/values"
)

// mergeValues lays the files over each other and values over them, as `helm -f` does. more says
// that some of them are unknown.
func (a Args) mergeValues() (merged map[string]any, more bool, problems problem.List) {
	merged, more = map[string]any{}, a.Values.Unknown || a.ValueYamlFiles.Unknown
	for i, file := range a.ValueYamlFiles.V {
		if file == (prop.Unknown{}) {
			more = true
			continue
		}
		path := fmt.Sprintf("valueYamlFiles[%d]", i)
		parsed, err := readValues(prop.Reveal(file))
		if err != nil {
			problems.Add(path, "%v", err)
			continue
		}
		if _, secret := file.(prop.Secret); secret {
			parsed = prop.Conceal(parsed).(map[string]any)
		}
		merged = values.Merge(merged, parsed)
	}

	prop.Walk(a.Values.V, func(path prop.Path, leaf any) {
		switch prop.Reveal(leaf).(type) {
		case nil, string, bool, int64, float64, prop.Unknown:
		default:
			problems.Add(append(prop.Path{"values"}, path...).String(),
				"is a resource, an asset or an archive; pass one of its outputs, or put a file in valueYamlFiles")
		}
	})
	merged = values.Merge(merged, a.Values.V)
	return merged, more, append(problems, values.CheckLimits("values", prop.Reveal(merged).(map[string]any))...)
}

func readValues(file any) (map[string]any, error) {
	source, ok := file.(*asset.Asset)
	if !ok {
		return nil, fmt.Errorf("is %s; pass an asset, such as a FileAsset", prop.Describe(file))
	}
	name := cmp.Or(source.Path, "the asset")
	blob, err := source.Read()
	if err != nil {
		return nil, fmt.Errorf("cannot be read; check its path: %w", err)
	}
	defer func() { _ = blob.Close() }()
	// One byte over the limit is enough for the parser to refuse the file.
	data, err := io.ReadAll(io.LimitReader(blob, values.MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return values.ParseFile(name, data)
}
