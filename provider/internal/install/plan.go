package install

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/install/holders"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Plan is what to do. Its steps are carried out in the order of the fields, and the zero Plan does nothing.
type Plan struct {
	// Placement answers Register.
	Placement Placement
	// Drift and Move answer Compare. Drift says why Up must run, if it must. Move says that the install
	// is to be made in this cluster, and removed from the one that it is in.
	Drift string
	Move  bool

	// Notices are warnings. Forecast says what later steps of the `up` will do, for a preview to print.
	Notices, Forecast []string
	// OlderCRDs lets the chart's CRDs replace newer ones.
	OlderCRDs bool

	// Release is the teardown policy to apply to what the controller serves.
	Release *Release
	// Record is to be written, and Superseded are other records that then go.
	Record     *Record
	Superseded Records
	// Adopts says that the `up` is an attempt at an adoption, which saves the Originals before it takes any field.
	Adopts    bool
	Originals []manifest.Ref
	// TakeFields are the objects whose fields become those of awslbc's field manager.
	TakeFields Live
	// At most one of these moves the install between owners.
	Commit   *Commit
	Undo     *Undo
	HandOver *HandOver
	// SharedGroup is the controller that is to delete its shared security group, before its pods go.
	SharedGroup *holders.Terms
	Remove      []Removal
	// Stopped is set once the pods are gone, to have their finalizers removed from objects with no load balancer of theirs.
	Stopped *holders.Scope
	// FinishedRecord is written last, so that the record lists what a failed removal has left.
	FinishedRecord *Record
	// DropRecord ends the install.
	DropRecord *Record
	// Farewell is printed once all of that is done.
	Farewell string
}

// Removal is a live object that is proven to be the install's.
type Removal struct {
	manifest.Ref
	UID types.UID
	// Shared says that only the install's fields go.
	Shared bool
	// Since is when its deletion began, if it has.
	Since *metav1.Time
}

// Release says how the controller's load balancers are let go.
type Release struct {
	holders.Terms
	// Webhooks may be removed early if they refuse the controller's own requests.
	Webhooks []Removal
}

// notice returns a heading and a list, or nothing if the list is empty.
func notice(heading string, refs []manifest.Ref) []string {
	if len(refs) == 0 {
		return nil
	}
	return []string{heading + manifest.Listed(refs)}
}
