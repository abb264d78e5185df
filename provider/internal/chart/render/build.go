package render

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// rendering is one render of the chart, transformed.
type rendering struct {
	install  manifest.Install
	facts    map[string]any
	children map[string]Child // by kind and name
}

// build renders inputs that have no marks.
func (r *renderer) build(inputs map[string]any) (*rendering, error) {
	namespace, _ := inputs["namespace"].(string)
	given, _ := inputs["values"].(map[string]any)

	// With webhookTLS set the chart generates no keys. A hash of the inputs cannot occur in them.
	placeholder := "awslbc-" + manifest.Digest(fmt.Sprint(inputs))
	objects, err := withPlaceholder(r.Chart, chart.Release{Name: r.ReleaseName, Namespace: namespace}, given, placeholder)
	if err != nil {
		return nil, err
	}
	for _, o := range r.Extra {
		objects = append(objects, values.Copy(o))
	}
	if r.CreateNamespace {
		objects = append(objects, coreObject(manifest.KindNamespace, map[string]any{"name": namespace}))
	}

	domain := cmp.Or(manifest.Object(given).Text("cluster", "dnsDomain"), "cluster.local")
	install, err := manifest.Inspect(objects, r.ReleaseName, domain)
	if err != nil {
		return nil, fmt.Errorf("the result is not an install of the AWS Load Balancer Controller: %w", err)
	}
	out := &rendering{install: install, facts: prop.FromJSON(install).(map[string]any), children: map[string]Child{}}
	for _, o := range objects {
		if err := out.add(o, false); err != nil {
			return nil, err
		}
	}
	ownAccount, own := out.children[manifest.KindServiceAccount+"/"+install.ServiceAccount]
	if r.AnnotateRole && !own {
		account := coreObject(manifest.KindServiceAccount, map[string]any{"name": install.ServiceAccount, "namespace": namespace})
		if err := out.add(account, true); err != nil {
			return nil, err
		}
	}

	transformations := r.transformations(ownAccount.Object.Annotation(manifest.AnnotationRole))
	for _, child := range out.children {
		for _, transform := range transformations {
			transform(install, child.Object)
		}
	}
	for _, text := range []string{placeholder, base64.StdEncoding.EncodeToString([]byte(placeholder))} {
		if ref, found := out.find(text); found {
			return nil, fmt.Errorf("it puts the webhook's certificate in %s, where awslbc cannot replace it", ref)
		}
	}
	return out, nil
}

// Plain returns the chart's own objects for values that have no marks, as the API server will store them.
func Plain(c *chart.Chart, releaseName, namespace string, given map[string]any) ([]manifest.Object, error) {
	// With keepTLSSecret, a chart may look for its Secret in the cluster.
	given = values.Merge(given, map[string]any{"keepTLSSecret": false})
	return withPlaceholder(c, chart.Release{Name: releaseName, Namespace: namespace}, given, "certificate")
}

// withPlaceholder renders the chart with a placeholder for each part of the certificate.
func withPlaceholder(c *chart.Chart, release chart.Release, given map[string]any, placeholder string) (objects []manifest.Object, err error) {
	rendered, err := renderText(c, release, values.Merge(given, map[string]any{
		"webhookTLS": map[string]any{"caCert": placeholder, "cert": placeholder, "key": placeholder},
	}))
	for _, item := range rendered {
		o := item.(map[string]any)
		manifest.Normalize(o)
		objects = append(objects, o)
	}
	return objects, err
}

// transformations lists the edits for this install. accountRole is the role that the chart has put on its service account, if any.
func (r *renderer) transformations(accountRole string) []manifest.Transformation {
	list := slices.Clone(manifest.Transformations)
	if r.HasRole {
		list = append(list, manifest.RestartOnRoleChange)
	} else if accountRole != "" {
		list = append(list, manifest.FollowAccountRole(accountRole))
	}
	if r.AnnotateRole {
		list = append(list, manifest.AnnotateRole)
	}
	return list
}

func (g *rendering) add(o manifest.Object, shared bool) error {
	child := Child{Name: o.Ref().Name, Ref: o.Ref(), Phase: g.install.PhaseOf(o), Shared: shared, Object: o}
	switch {
	case g.install.IsSecret(o):
		child.Name = "tls"
	case child.Ref.Kind == manifest.KindNamespace:
		child.Name = "namespace"
	case child.Name == "":
		return fmt.Errorf("it has a %s with no name", child.Ref.Kind)
	}
	key := child.Ref.Kind + "/" + child.Name
	if _, taken := g.children[key]; taken {
		return fmt.Errorf("it has %s twice", child.Ref)
	}
	g.children[key] = child
	return nil
}

func (g *rendering) keys() []string { return slices.Sorted(maps.Keys(g.children)) }

// find returns an object that holds the text.
func (g *rendering) find(text string) (ref manifest.Ref, found bool) {
	for _, child := range g.children {
		if strings.Contains(fmt.Sprint(child.Object), text) {
			return child.Ref, true
		}
	}
	return ref, false
}

func (g *rendering) clone() *rendering {
	out := &rendering{install: g.install, facts: values.Copy(g.facts), children: map[string]Child{}}
	for key, child := range g.children {
		child.Object = values.Copy(child.Object)
		out.children[key] = child
	}
	return out
}

func coreObject(kind string, metadata map[string]any) manifest.Object {
	return manifest.Object{"apiVersion": "v1", "kind": kind, "metadata": metadata}
}
