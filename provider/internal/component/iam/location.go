package iam

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A new name or path needs a new role. If that were a replacement, Pulumi would detach the old role's
// policies before the pods roll, and the AWS provider would delete a named role first. So a role at
// another location is another resource. Pulumi deletes the old one last, after a run that has passed,
// and a program that is changed back after a failure finds it still there.
//
// The first role keeps the children's plain names, which are those of earlier releases.

// Location returns the location of the role that the component makes, or the zero value if it makes none.
func (a Args) Location() install.RoleLocation {
	switch {
	case a.RoleArn.Set:
		return install.RoleLocation{}
	case a.Irsa != nil:
		return a.Irsa.location()
	}
	return a.PodIdentity.location()
}

func (r Role) location() (location install.RoleLocation) {
	if r.Name.Unknown || r.Path.Unknown {
		return location
	}
	if r.Name.V != "" {
		// IAM does not tell names apart by their case.
		location.Name = manifest.Digest(strings.ToLower(r.Name.V))
	}
	location.Path = manifest.Digest(cmp.Or(r.Path.V, "/"))
	return location
}

// A variant tells the children of one location from those of another.
type variant struct {
	digest string
	first  bool
}

// variants returns one variant for the role and its attachments, and one for the policies, which only a new path replaces.
func (r *registrar) variants(role Role) (ofRole, ofPolicies variant) {
	now := role.location()
	undecided := now.Path == "" || r.FirstRole.Path == ""
	return variant{manifest.Digest(now), undecided || now == r.FirstRole}, variant{now.Path, undecided || now.Path == r.FirstRole.Path}
}

// suffix returns the end of a child's name.
func (v variant) suffix(plain string) string {
	if v.first {
		return plain
	}
	return plain + "-" + v.digest
}

// registerVariant adds a child that belongs to a location. A move to another cluster starts a new install,
// whose first role may have been a later one of the old install, so the other name is an alias.
func (r *registrar) registerVariant(v variant, token, suffix string, inputs pulumi.Map, opts ...pulumi.ResourceOption) *child {
	if v.first {
		opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(r.Name + variant{digest: v.digest}.suffix(suffix))}}))
	}
	return r.register(token, v.suffix(suffix), inputs, opts...)
}
