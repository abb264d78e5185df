package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestEveryObjectOfAHelmRecordIsKept(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	require.NoError(t, json.NewEncoder(zipper).Encode(map[string]any{"version": 7, "manifest": `---
# Source: a template that gave nothing
---
{apiVersion: v1, kind: Service, metadata: {name: webhook, annotations: {team: web}}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: alb}}]}
`}))
	require.NoError(t, zipper.Close())

	edited, refs, err := keepAll(base64.StdEncoding.AppendEncode(nil, zipped.Bytes()))
	require.NoError(t, err)
	assert.Equal(t, []manifest.Ref{manifest.CoreRef("Service", "", "webhook"), manifest.IngressClasses.Named("", "alb")}, refs)

	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(edited)))
	require.NoError(t, err)
	var release struct {
		Version  int
		Manifest string
	}
	require.NoError(t, json.NewDecoder(unzipped).Decode(&release))
	documents, err := values.Documents([]byte(release.Manifest))
	require.NoError(t, err)
	require.Len(t, documents, 2)
	for _, o := range documents {
		assert.Equal(t, "keep", manifest.Object(o).Annotation(manifest.AnnotationPolicy))
	}
	assert.Equal(t, "web", manifest.Object(documents[0]).Annotation("team"))
	assert.Equal(t, 7, release.Version)

	_, _, err = keepAll([]byte("not a record"))
	assert.Error(t, err)
}
