package iam

import (
	"errors"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// AttachmentsType is the type of the note that stands for a role's attachments.
const AttachmentsType = "awslbc:note:Attachments"

// Identity is what the input iam asks for. Its JSON form is a stored format.
type Identity struct {
	// Given says that there is such an input, and Created that Pulumi makes a role or an association for it.
	Given   bool `json:"given,omitempty"`
	Created bool `json:"-"`
	// Account is a digest of the name of the pods' service account, and Role of the ARN of an existing role.
	Account     string `json:"account,omitempty"`
	Role        string `json:"role,omitempty"`
	RoleUnknown bool   `json:"roleUnknown,omitempty"`
	PodIdentity bool   `json:"podIdentity,omitempty"`
	// AfterAddon says that the component depends on an EKS add-on, which a preview may not find yet.
	AfterAddon bool `json:"afterAddon,omitempty"`
	// Location is that of the role that the component makes.
	Location RoleLocation `json:"location,omitzero"`
}

// RoleLocation has digests of a role's name and path, the two inputs that IAM cannot change in place.
// Name is empty if Pulumi generates it. Both are empty if there is no role, or a preview does not know them.
type RoleLocation struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// CheckLocation refuses a new role that could be made only once the running pods' role is gone.
func (identity Identity) CheckLocation(previous RoleLocation) error {
	if next := identity.Location; next.Name == "" || next.Name != previous.Name || next.Path == previous.Path {
		return nil
	}
	return errors.New("iam: a new path replaces the role, and IAM cannot have two roles of one name. The running pods would lose " +
		"their role before the new pods had one. Change the path back, or give the role another name too")
}

// CheckAccount refuses to overwrite the role that someone else has given their own service account.
func (identity Identity) CheckAccount(in ownership.Install) error {
	for _, e := range in.Entries {
		account := in.Objects[e.Ref]
		if !e.Shared || e.Kind != manifest.KindServiceAccount || account == nil || identity.RoleUnknown {
			continue
		}
		role := account.Annotations[manifest.AnnotationRole]
		if role == "" || manifest.Digest(role) == identity.Role || !manifest.SetByOthers(account, manifest.AnnotationRole) {
			continue
		}
		return fmt.Errorf("iam: %s is not the component's, and its owner has given it the role %s. To use that role, leave iam out. "+
			"To use another, let the component make a service account of its own, as with `serviceAccount: { name: %q }`",
			e.Ref, role, e.Name+"-awslbc")
	}
	return nil
}
