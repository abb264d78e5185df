// Package render turns values that may be secret or unknown into transformed objects that are
// secret or unknown in just the right places. It does no I/O.
//
// A template cannot carry a mark, so the chart is rendered again with stand-ins for the marked
// values, and whatever differs between the renders gets the mark.
package render

import (
	"errors"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Request is what to render. Namespace and Values are prop trees.
type Request struct {
	Chart       *chart.Chart
	ReleaseName string
	Namespace   any
	Values      map[string]any
	// MoreValues says that there are further values, all unknown.
	MoreValues bool

	// Extra are objects of awslbc's own.
	Extra []map[string]any

	CreateNamespace bool
	SkipCRDs        bool
	// HasRole restarts the pods when their IAM role changes. AnnotateRole also names it on the service account.
	HasRole, AnnotateRole bool
}

// Child is an object to register.
type Child struct {
	// Name tells the child from the others of its kind, and is the same in every run.
	Name  string
	Ref   manifest.Ref
	Phase manifest.Phase
	// Shared says that the object may be there already and belongs to someone else too.
	Shared bool
	// Object holds marks and slots.
	Object manifest.Object
}

// Result is a rendered chart.
type Result struct {
	Children []Child
	// Install has secrets revealed, and stand-ins for unknowns.
	Install manifest.Install
	// Marks is Install as a prop tree, for passing it on whole.
	Marks map[string]any
	Facts
	CRDs []manifest.CRD
	// Approximate lists the unknown values that the result does not account for in full, with a
	// remark on each that the chart refused a trial value for.
	Approximate []string
}

// Facts are the parts of an install that other resources take as inputs.
type Facts struct {
	ClusterName       prop.Value[string]   `pulumi:"clusterName"`
	Namespace         prop.Value[string]   `pulumi:"namespace"`
	ServiceAccount    prop.Value[string]   `pulumi:"serviceAccount"`
	IngressClass      prop.Value[string]   `pulumi:"ingressClass"`
	LoadBalancerClass prop.Value[string]   `pulumi:"loadBalancerClass"`
	DNSNames          []prop.Value[string] `pulumi:"dnsNames"`
}

// Object returns the object of a phase that has one, such as the Deployment.
func (r *Result) Object(phase manifest.Phase) manifest.Object {
	return r.Children[slices.IndexFunc(r.Children, func(child Child) bool { return child.Phase == phase })].Object
}

// Render renders, transforms and marks. An error that a value caused is a problem.List.
func Render(req Request) (*Result, error) {
	r := renderer{Request: req, inputs: map[string]any{"namespace": req.Namespace, "values": req.Values}}
	r.classifyUnknowns()

	base, err := r.build(r.resolve(nil, nil))
	if problems, ok := errors.AsType[problem.List](err); ok {
		return nil, problems
	}
	if err != nil {
		return nil, problem.New("values", "the chart cannot be rendered with them: %v", err)
	}

	marked := base.clone()
	if err := r.markSecrets(base, marked); err != nil {
		return nil, err
	}
	untried := r.markUnknowns(base, marked)

	result := &Result{Install: base.install, Marks: marked.facts, Approximate: r.approximate(base, untried)}
	// The only problems are the fields that Facts leaves out.
	_ = prop.Decode(marked.facts, &result.Facts)
	for _, key := range marked.keys() {
		result.Children = append(result.Children, marked.children[key])
	}
	if req.SkipCRDs {
		return result, nil
	}
	crds, err := req.Chart.CRDs()
	if err != nil {
		return nil, problem.New("chart", "%v; repair the chart, or set skipCrds", err)
	}
	for _, crd := range crds {
		o := manifest.Object(crd)
		manifest.Normalize(o)
		result.CRDs = append(result.CRDs, manifest.DescribeCRD(o))
		result.Children = append(result.Children, Child{Name: o.Ref().Name, Ref: o.Ref(), Phase: base.install.PhaseOf(o), Shared: true, Object: o})
	}
	return result, nil
}

type renderer struct {
	Request
	// inputs holds the namespace and the values, so that paths into it are input paths.
	inputs map[string]any
	// unknownStrings are the paths of the unknown inputs that a string stands in for, and unknownOthers those of the others.
	unknownStrings, unknownOthers []prop.Path
}
