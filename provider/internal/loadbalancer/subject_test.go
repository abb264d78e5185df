package loadbalancer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

func TestTheSubjectIsTheResourceThatMetadataNames(t *testing.T) {
	type tree = map[string]any
	const urn = "urn:pulumi:dev::shop::kubernetes:networking.k8s.io/v1:Ingress::web"
	state := tree{
		"metadata": tree{"name": "web", "namespace": "shop", "annotations": tree{lbc.AnnotationGroup: "removed"}},
		"__inputs": tree{
			"metadata": tree{"annotations": tree{lbc.AnnotationScheme: prop.Secret{Value: lbc.Internal}, lbc.AnnotationCertificates: prop.Unknown{}}},
			"spec":     tree{"ingressClassName": prop.Unknown{}},
		},
	}
	describe := func(metadata any, sources ...string) any {
		req := Request{Dependencies: []string{urn}, Sources: sources, StateOf: func(string) (any, error) { return state, nil }}
		return describeSubject(req, Args{Kind: prop.Of(kindIngress), Metadata: metadata})
	}

	for _, described := range []any{describe(prop.Unknown{}, urn), describe(prop.Conceal(tree{"name": "web", "namespace": "shop"}))} {
		assert.Equal(t, "web", prop.At(described, "name"))
		assert.Equal(t, unknown, prop.At(described, "spec", "ingressClassName"))
		assert.Equal(t, tree{lbc.AnnotationScheme: prop.Secret{Value: lbc.Internal}, lbc.AnnotationCertificates: unknown}, prop.At(described, "annotations"))
	}

	other := describe(tree{"name": "web"})
	assert.Nil(t, prop.At(other, "spec"))
	assert.Contains(t, prop.At(other, "dependencies"), "Ingress shop/web")

	assert.Equal(t, prop.Unknown{}, prop.At(describe(tree{"name": "web", "namespace": prop.Unknown{}}), "namespace"))
}
