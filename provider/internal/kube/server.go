package kube

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Version returns the API server's version.
func (c *Client) Version(ctx context.Context) (string, error) {
	var info version.Info
	err := c.send(ctx, "reading the cluster's version", c.rest.Get().AbsPath("/version"), &info)
	return info.GitVersion, err
}

// Clock returns the API server's time, rounded down to the second.
func (c *Client) Clock(ctx context.Context) (now time.Time, err error) {
	err = c.retry(ctx, "reading the cluster's clock", func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.rest.Get().AbsPath("/version").URL().String(), nil)
		if err != nil {
			return err
		}
		response, err := c.http.Do(request)
		if err != nil {
			return err
		}
		// A proxy that drops the header leaves only this machine's clock to go by.
		if now, err = http.ParseTime(response.Header.Get("Date")); err != nil {
			now = time.Now()
		}
		return response.Body.Close()
	})
	return now, err
}

// Resource is a kind that a cluster serves.
type Resource struct {
	manifest.Ref
	Plural string
}

func (c *Client) resourcesAt(ctx context.Context, apiVersion string) (resources []Resource, err error) {
	var list metav1.APIResourceList
	err = c.send(ctx, "looking up "+apiVersion, c.rest.Get().AbsPath(groupPath(apiVersion)), &list)
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, Resource{manifest.Ref{APIVersion: apiVersion, Kind: r.Kind}, r.Name})
		}
	}
	return resources, ignoreNotFound(err)
}

// Serves reports whether the cluster serves a kind at that version.
func (c *Client) Serves(ctx context.Context, kind manifest.Ref) (bool, error) {
	resources, err := c.resourcesAt(ctx, kind.APIVersion)
	return slices.ContainsFunc(resources, func(r Resource) bool { return r.Kind == kind.Kind }), err
}

// RunsAutoMode reports whether the cluster runs EKS Auto Mode.
func (c *Client) RunsAutoMode(ctx context.Context) (bool, error) {
	resources, err := c.Resources(ctx, lbc.AutoModeGroup)
	return slices.ContainsFunc(resources, func(r Resource) bool { return r.Kind == lbc.AutoModeKind }), err
}

// Resources returns each kind of an API group, at the most preferred version that serves it.
func (c *Client) Resources(ctx context.Context, group string) (all []Resource, err error) {
	var versions metav1.APIGroup
	err = c.send(ctx, "looking up "+group, c.rest.Get().AbsPath("/apis", group), &versions)
	for _, version := range versions.Versions {
		resources, err := c.resourcesAt(ctx, version.GroupVersion)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(resources, func(r Resource) bool {
			return slices.ContainsFunc(all, func(earlier Resource) bool { return earlier.Kind == r.Kind })
		})...)
	}
	return all, ignoreNotFound(err)
}

// Served returns a kind at that version if the cluster serves it, or else at another, and false if
// it has no such kind. A CRD that is not served is an error, since it may have objects that cannot be seen.
func (c *Client) Served(ctx context.Context, apiVersion, kind string) (manifest.Ref, bool, error) {
	ref := manifest.Ref{APIVersion: apiVersion, Kind: kind}
	if served, err := c.Serves(ctx, ref); served || err != nil {
		return ref, served, err
	}
	group := path.Dir(apiVersion)
	resources, err := c.Resources(ctx, group)
	if i := slices.IndexFunc(resources, func(r Resource) bool { return r.Kind == kind }); i >= 0 {
		return resources[i].Ref, true, nil
	}
	if err != nil {
		return ref, false, err
	}
	crd, err := Get[Meta](ctx, c, manifest.CRDRef(path.Base(pathOf(ref))+"."+group))
	if crd != nil {
		err = fmt.Errorf("the CRD %s is served at no version, so its objects cannot be listed; serve one, or delete the CRD", crd.Name)
	}
	return ref, false, err
}
