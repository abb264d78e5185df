package controller

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// mergeValues lays the files over each other and values over them, as `helm -f` does. more says
// that some of them are unknown.
func (a Args) mergeValues(ctx context.Context, log func(string)) (merged map[string]any, more bool, problems problem.List) {
	merged, more = map[string]any{}, a.Values.Unknown || a.ValueYamlFiles.Unknown
	for i, file := range a.ValueYamlFiles.V {
		if file == (prop.Unknown{}) {
			more = true
			continue
		}
		path := fmt.Sprintf("valueYamlFiles[%d]", i)
		parsed, err := readValues(ctx, prop.Reveal(file), log)
		if err != nil {
			problems.Add(path, "%v", err)
			continue
		}
		parsed = credential.Mark(parsed)
		if _, secret := file.(prop.Secret); secret {
			parsed = prop.Conceal(parsed).(map[string]any)
		}
		credential.Learn(parsed)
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

func readValues(ctx context.Context, file any, log func(string)) (map[string]any, error) {
	source, ok := file.(*asset.Asset)
	if !ok {
		return nil, fmt.Errorf("is %s; pass an asset, such as a FileAsset", prop.Describe(file))
	}
	var data []byte
	address, err := url.Parse(source.URI)
	if err == nil && (address.Scheme == "https" || address.Scheme == "http") {
		data, err = download(ctx, address, log)
	} else {
		data, err = readLocal(source)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be read; check its path: %w", err)
	}
	return values.ParseFile(cmp.Or(source.Path, "the asset"), data)
}

// download fetches a remote asset. Pulumi's own reader would return the body of a 404 as the file.
func download(ctx context.Context, address *url.URL, log func(string)) (data []byte, err error) {
	credential.LearnURL(address)
	client := &http.Client{Timeout: time.Minute, Transport: fetch.EndStalls(http.DefaultTransport)}
	err = retry.Default.Do(ctx, log, "downloading a values file", func() (err error) {
		data, err = fetch.Get(ctx, client, address, values.MaxBytes)
		return err
	})
	return data, err
}

func readLocal(source *asset.Asset) ([]byte, error) {
	blob, err := source.Read()
	if err != nil {
		return nil, err
	}
	defer func() { _ = blob.Close() }()
	// One byte over the limit is enough for the parser to refuse the file.
	return io.ReadAll(io.LimitReader(blob, values.MaxBytes+1))
}
