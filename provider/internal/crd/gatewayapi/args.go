// Package gatewayapi finds the Gateway API's CRDs, and compares them with the controller's needs.
package gatewayapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

const (
	input        = "gatewayApi"
	versionInput = input + ".version"
	pathInput    = input + ".path"
)

// Args is the component's gatewayApi input.
type Args struct {
	Version string `pulumi:"version,optional,plain"`
	Path    string `pulumi:"path,optional,plain"`
}

// Source identifies a set of CRDs. It is small enough to keep in the state, and changes whenever the CRDs do.
type Source struct {
	// Either Version and Channel are set, or Path.
	Version string `json:"version,omitempty"`
	Channel string `json:"channel,omitempty"`
	Path    string `json:"path,omitempty"`
	Digest  string `json:"digest"`
}

// Validate returns the faults that can be found without the chart.
func (a Args) Validate() (problems problem.List) {
	pinned := digests[standard]
	if a.Version != "" && a.Path != "" {
		problems.Add(input, "has both version and path; keep one")
	} else if a.Version != "" && pinned[a.version()] == "" {
		problems.Add(versionInput, "%q is not a release whose digest is known; use one of %s, or download "+
			"that release's standard-install.yaml and pass it as %s", a.Version, strings.Join(slices.Sorted(maps.Keys(pinned)), ", "), pathInput)
	}
	return problems
}

// Resolve picks the CRDs for a version of the controller. The arguments must have been validated. It neither
// downloads nor parses the CRDs.
func (a Args) Resolve(controller string) (Source, error) {
	needs, supported := gatewayNeeds(controller)
	if !supported {
		return Source{}, problem.New(input, "controller %s is too old for Gateways; use chart %s or later, or remove %s",
			controller, lbc.ParseVersion(lbc.SinceGateways).Chart(), input)
	}
	if a.Path != "" {
		raw, err := readPath(a.Path)
		return Source{Path: a.Path, Digest: fetch.Digest(raw)}, err
	}
	version := cmp.Or(a.version(), needs.BuiltAgainst)
	if older(version, needs.Oldest) {
		return Source{}, problem.New(versionInput, "%s is too old for controller %s, which would switch its Gateway support off; "+
			"use %s or later, or leave the version out", version, controller, needs.Oldest)
	}
	return release(version, needs.Channel), nil
}

func (a Args) version() string { return strings.TrimPrefix(a.Version, "v") }
