package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/strvals"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type tree = map[string]any

func record(t *testing.T) []byte {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	require.NoError(t, json.NewEncoder(zipper).Encode(tree{
		"namespace": "ns", "config": tree{"account": 123456789012345678}, "hooks": []any{tree{}}, "manifest": `---
# Source: a template that gave nothing
---
{apiVersion: v1, kind: Service, metadata: {name: webhook}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: alb}}]}
`}))
	require.NoError(t, zipper.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
}

func read(data []byte, namespace string) (release Release, err error) {
	labels := map[string]string{"status": "deployed"}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "flux", Labels: labels}, Data: map[string][]byte{recordKey: data}}
	err = release.add(secret, namespace)
	return release, err
}

func TestARecordIsThatOfTheReleaseInsideIt(t *testing.T) {
	release, err := read(record(t), "ns")
	require.NoError(t, err)
	assert.Equal(t, []manifest.Ref{manifest.CoreRef("Service", "", "webhook"), manifest.IngressClasses.Named("", "alb")}, release.Refs())
	assert.Equal(t, tree{"account": int64(123456789012345678)}, release.Values)

	namesake, err := read(record(t), "flux")
	require.NoError(t, err)
	assert.Empty(t, namesake.Records)

	_, err = read([]byte("not a record"), "ns")
	assert.Error(t, err)
}

func TestADisarmedRecordListsNothingAndLosesNoValue(t *testing.T) {
	once, err := disarm(record(t))
	require.NoError(t, err)
	twice, err := disarm(once)
	require.NoError(t, err)
	assert.Equal(t, once, twice)

	var r manifest.Object
	require.NoError(t, decode(once, &r))
	objects, err := chart.ParseObjects(r.Text("manifest"))
	require.NoError(t, err)
	assert.Empty(t, objects)
	assert.Contains(t, r.Text("manifest"), "name: webhook")
	assert.Equal(t, json.Number("123456789012345678"), r.At("config", "account"))
	assert.Nil(t, r["hooks"])
}

func TestARecipeHasNoSecretAndSaysWhereEachGoes(t *testing.T) {
	recipe := NewRecipe("chart", tree{
		"podAnnotations": tree{"a.b/c,d": prop.Secret{Value: "hunter2"}, "note": "it's $HOME"},
		"env":            tree{"API_TOKEN": "hunter2", "PROXY": "http://proxy/?signed"},
		"args":           []any{"plain", prop.Secret{Value: "hunter2"}},
	})
	assert.NotContains(t, recipe.Command(manifest.Names{}, ""), "hunter2")

	printed, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+problem.ShellQuote(recipe.Values)).Output()
	require.NoError(t, err)
	var given tree
	require.NoError(t, json.Unmarshal(printed, &given))
	require.NoError(t, strvals.ParseInto(strings.Join(recipe.LeftOut, "=set,")+"=set", given))
	assert.Equal(t, tree{
		"podAnnotations": tree{"a.b/c,d": "set", "note": "it's $HOME"},
		"env":            tree{"API_TOKEN": "set", "PROXY": "set"},
		"args":           []any{"plain", "set"},
	}, given)
}
