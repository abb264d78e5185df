package kube

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/parallel"
)

// Resource is a kind that a cluster serves.
type Resource struct {
	manifest.Ref
	Plural string
}

func groupPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// pathOf returns the URL path of an object, or of its kind if ref has no name. If discovery does not
// list the kind, the error is a NotFound, as the API server's own would be. If discovery fails, the
// error is that failure.
func (c *Client) pathOf(ctx context.Context, ref manifest.Ref) (string, error) {
	plural := knownPlural(ref)
	if plural == "" {
		resources, err := c.discoverVersion(ctx, ref.APIVersion)
		if err != nil {
			return "", err
		}
		plural = resources[ref.Kind].Plural
	}
	if plural == "" {
		return "", &apierrors.StatusError{ErrStatus: metav1.Status{
			Reason:  metav1.StatusReasonNotFound,
			Message: fmt.Sprintf("the cluster does not serve the kind %s at %s", ref.Kind, ref.APIVersion),
		}}
	}
	if ref.Namespace != "" {
		plural = path.Join("namespaces", ref.Namespace, plural)
	}
	return path.Join(groupPath(ref.APIVersion), plural, ref.Name), nil
}

// discoverVersion returns the resources of one version of an API group, by kind.
func (c *Client) discoverVersion(ctx context.Context, apiVersion string) (map[string]Resource, error) {
	var list metav1.APIResourceList
	err := c.send(ctx, "looking up "+apiVersion, c.rest.Get().AbsPath(groupPath(apiVersion)), &list)
	resources := map[string]Resource{}
	for _, r := range list.APIResources {
		// A name with a slash is a subresource, such as deployments/status.
		if !strings.Contains(r.Name, "/") {
			resources[r.Kind] = Resource{manifest.Ref{APIVersion: apiVersion, Kind: r.Kind}, r.Name}
		}
	}
	return resources, ignoreNotFound(err)
}

// Resources returns the resources of an API group by kind, each at the most preferred version that serves it.
func (c *Client) Resources(ctx context.Context, group string) (map[string]Resource, error) {
	var info metav1.APIGroup
	err := c.send(ctx, "looking up "+group, c.rest.Get().AbsPath("/apis", group), &info)
	all := map[string]Resource{}
	for _, version := range slices.Backward(info.Versions) {
		resources, err := c.discoverVersion(ctx, version.GroupVersion)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, resources)
	}
	return all, ignoreNotFound(err)
}

// Serves reports whether the cluster serves a kind at the ref's API version.
func (c *Client) Serves(ctx context.Context, kind manifest.Ref) (bool, error) {
	resources, err := c.discoverVersion(ctx, kind.APIVersion)
	return resources[kind.Kind].Plural != "", err
}

// RunsAutoMode reports whether the cluster runs EKS Auto Mode.
func (c *Client) RunsAutoMode(ctx context.Context) (bool, error) {
	resources, err := c.Resources(ctx, lbc.AutoModeGroup)
	return resources[lbc.AutoModeKind].Plural != "", err
}

// Served returns a kind at apiVersion if the cluster serves it there, and otherwise at another version.
// It returns false if the cluster has no such kind. For a kind in knownPlurals, a CRD that is served
// at no version is an error, since the CRD may have objects that cannot be listed.
func (c *Client) Served(ctx context.Context, apiVersion, kind string) (manifest.Ref, bool, error) {
	ref, group := manifest.Ref{APIVersion: apiVersion, Kind: kind}, path.Dir(apiVersion)
	// These two reads matter only if the kind is not served at apiVersion. That is common, so they start now,
	// which saves two round trips.
	inGroup := parallel.Start(func() (map[string]Resource, error) { return c.Resources(ctx, group) })
	definition := parallel.Start(func() (*Meta, error) { return Get[Meta](ctx, c, manifest.CRDRef(knownPlural(ref)+"."+group)) })
	if served, err := c.Serves(ctx, ref); served || err != nil {
		return ref, served, err
	}
	resources, err := inGroup()
	if resource, served := resources[kind]; served || err != nil || knownPlural(ref) == "" {
		return resource.Ref, served, err
	}
	crd, err := definition()
	if crd != nil {
		err = fmt.Errorf("the CRD %s is served at no version, so its objects cannot be listed; serve one, or delete the CRD", crd.Name)
	}
	return ref, false, err
}
