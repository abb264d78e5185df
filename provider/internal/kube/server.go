package kube

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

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

// Serves reports whether the cluster serves a kind at that version.
func (c *Client) Serves(ctx context.Context, kind manifest.Ref) (bool, error) {
	var list metav1.APIResourceList
	err := c.send(ctx, "looking up "+kind.APIVersion, c.rest.Get().AbsPath(groupPath(kind.APIVersion)), &list)
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }), ignoreNotFound(err)
}

// Served returns a custom kind at a version that the cluster serves, and false if it has no such
// CRD. A CRD that is not served is an error, since it may have objects that cannot be seen.
func (c *Client) Served(ctx context.Context, group, kind string) (manifest.Ref, bool, error) {
	var versions metav1.APIGroup
	err := c.send(ctx, "looking up "+group, c.rest.Get().AbsPath("/apis", group), &versions)
	if err := ignoreNotFound(err); err != nil {
		return manifest.Ref{}, false, err
	}
	for _, version := range versions.Versions {
		ref := manifest.Ref{APIVersion: version.GroupVersion, Kind: kind}
		if served, err := c.Serves(ctx, ref); served || err != nil {
			return ref, served, err
		}
	}
	plural := strings.TrimPrefix(pathOf(manifest.Ref{APIVersion: "v1", Kind: kind}), "/api/v1/")
	crd, err := Get[Meta](ctx, c, manifest.CRDRef(plural+"."+group))
	if crd != nil {
		err = fmt.Errorf("the CRD %s is served at no version, so its objects cannot be listed; serve one, or delete the CRD", crd.Name)
	}
	return manifest.Ref{}, false, err
}
