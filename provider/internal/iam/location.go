package iam

import (
	"cmp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// A role with a new name or path, its "location", is a new role in IAM. If Pulumi treated that as a replacement, it
// would detach the old role's policies before the pods roll, and the AWS provider would delete a named role before
// creating its successor. So a role at another location is registered under another resource name. Pulumi then
// deletes the old role at the end of a successful run, and after a failed run the old role is still there to go back
// to.
//
// The children of the first role have plain names, as in earlier releases. Those of later roles end in a digest.

// Location returns the location of the role that the component makes, or the zero value if it makes none.
func (a Args) Location() RoleLocation {
	switch {
	case a.RoleArn.Set:
		return RoleLocation{}
	case a.Irsa != nil:
		return a.Irsa.location()
	}
	return a.PodIdentity.location()
}

func (r Role) location() (location RoleLocation) {
	if r.Name.Unknown || r.Path.Unknown {
		return location
	}
	if r.Name.V != "" {
		// IAM ignores the case of a name.
		location.Name = manifest.Digest(strings.ToLower(r.Name.V))
	}
	location.Path = manifest.Digest(cmp.Or(r.Path.V, "/"))
	return location
}

// naming decides the resource names of the children that belong to one location.
type naming struct {
	// digest identifies the location.
	digest string
	// first says that this is the first role's location, whose children have plain names.
	first bool
}

// namings returns the naming of the role and its attachments, and the naming of the policies. Policies have a path but
// do not take the role's name, so a new name alone leaves them as they are.
func (r *registrar) namings(role Role) (ofRole, ofPolicies naming) {
	now := role.location()
	notKnown := now.Path == "" || r.FirstRole.Path == ""
	return naming{manifest.Digest(now), notKnown || now == r.FirstRole}, naming{now.Path, notKnown || now.Path == r.FirstRole.Path}
}

// suffix returns the end of a child's name.
func (n naming) suffix(plain string) string {
	if n.first {
		return plain
	}
	return plain + "-" + n.digest
}

// registerAt adds a child that belongs to a location. A child with a plain name gets the name with the digest as an
// alias: a move to another cluster starts a new install, whose first role may be a later role of the old install.
func (r *registrar) registerAt(n naming, token, suffix string, inputs pulumi.Map, opts ...pulumi.ResourceOption) *child {
	if n.first {
		opts = append(opts, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(r.Name + suffix + "-" + n.digest)}}))
	}
	return r.register(token, n.suffix(suffix), inputs, opts...)
}
