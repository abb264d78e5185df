package preflight

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/adopt"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/kube"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/ownership"
)

// Inherited returns the records of other stacks that the change puts an end to: those that a person
// has released to it, and those of its own first tries, killed before they made anything.
func Inherited(change Change, cluster Cluster) ownership.Records {
	anyOurs := slices.ContainsFunc(slices.Collect(maps.Values(cluster.Live)), func(o *kube.Meta) bool { return manifest.Ours(o) })
	return slices.DeleteFunc(cluster.Records.Rivals(change.ID, change.Claim.Entries), func(r *ownership.Record) bool {
		released := r.Released && change.Adopt
		abandoned := !anyOurs && slices.Contains(r.Owners, change.Claim.Owner)
		return !released && !abandoned
	})
}

// Foreign returns the claimed objects that are not yet this install's.
func Foreign(change Change, cluster Cluster) ownership.Live {
	record := cluster.Records.ByID(change.ID)
	foreign := maps.Clone(cluster.Live)
	maps.DeleteFunc(foreign, func(ref manifest.Ref, o *kube.Meta) bool {
		// The Secret under the chart's own name is not written to, only deleted after an adoption.
		return record.Proved(ref, o.UID) && change.Adopt || manifest.Ours(o) && change.Was != nil || ref == change.Install.SecretRef()
	})
	return foreign
}

func checkOwners(change Change, cluster Cluster) error {
	inherited := Inherited(change, cluster)
	for _, rival := range cluster.Records.Rivals(change.ID, change.Claim.Entries) {
		if !slices.Contains(inherited, rival) {
			return rival.Refuse(change.Claim)
		}
	}
	for _, class := range cluster.Classes {
		if cluster.Live[manifest.IngressClasses.Named("", class.Name)] != nil && class.Spec.Controller != lbc.IngressController {
			return fmt.Errorf("the cluster's IngressClass %q belongs to another controller, %s, as it does under EKS Auto Mode; "+
				"pick another ingressClass", class.Name, class.Spec.Controller)
		}
	}

	foreign := Foreign(change, cluster)
	deployment := change.Install.DeploymentRef()
	if o := foreign[deployment]; o != nil && manifest.Ours(o) && len(inherited) == 0 {
		// A stack from 0.1.0 still has Pulumi delete its objects, so adopting them would end in their loss.
		return fmt.Errorf("%s was made by another awslbc component or stack, which has left no record. If this is that component "+
			"under a new name, give it an alias, or run `pulumi up` once under its old name first. If that stack's state is lost, "+
			"run `kubectl annotate deployment --namespace %s %s %s-` and adopt the install; see %s",
			deployment, deployment.Namespace, deployment.Name, manifest.AnnotationFieldManager, adopt.Docs)
	}
	if len(foreign) > 0 && !change.Adopt {
		return adopt.Refuse(foreign)
	}
	for ref, o := range foreign {
		serviceNamespace := ""
		if config := cluster.Webhooks[ref]; config != nil && len(config.Webhooks) > 0 && config.Webhooks[0].ClientConfig.Service != nil {
			serviceNamespace = config.Webhooks[0].ClientConfig.Service.Namespace
		}
		if err := adopt.CheckRelease(ref, o, serviceNamespace, change.Install.Names); err != nil {
			return err
		}
	}
	return nil
}
