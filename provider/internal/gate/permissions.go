package gate

import (
	"context"
	"fmt"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
)

const permissionsDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/permissions.md"

// permissionsNotice is the key in Session.said of the warning about permissions, whatever its text.
type permissionsNotice struct{}

// WarnOfPermissions reports whether err is a preview's want of a permission, of which the caller then
// need say no more. An identity that lacks one mostly lacks many, and each check would meet another.
// So the first call names them all in one line, and later calls are silent.
func (s *Session) WarnOfPermissions(ctx context.Context, log kube.Logger, err error) bool {
	refused, ok := kube.MissingPermission(err)
	if !ok || !s.Connection.Live() {
		return false
	}
	if _, said := s.said.LoadOrStore(permissionsNotice{}, true); said {
		return true
	}

	lacking, err := s.lackingPermissions(ctx, log)
	// The refused one comes last, so that the order does not depend on which request was refused first.
	missing := kube.DescribePermissions(append(lacking, refused))
	if err != nil {
		missing += ", and perhaps more"
	}
	log.Warn(fmt.Sprintf("some checks did not run, so `up` may refuse what this preview passes, such as a change that "+
		"replaces a load balancer. This identity may not %s. See %s", missing, permissionsDocs))
	return true
}

func (s *Session) lackingPermissions(ctx context.Context, log kube.Logger) ([]kube.Permission, error) {
	c, err := kube.Connect(s.Connection.Target, true, log)
	if err != nil {
		return nil, err
	}
	return c.Lacks(ctx, install.PreviewPermissions(s.Namespace))
}
