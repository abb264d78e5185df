package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

const (
	envAllow               = "AWSLBC_ALLOW"
	allowClusterNameChange = "cluster-name-change"
	allowCRDDowngrade      = "crd-downgrade"

	migratingDocs = "https://github.com/pulumiawslbc/pulumi-awslbc/blob/main/docs/migrating.md"
)

// preflight refuses, before anything changes, what would strand load balancers or break admission.
type preflight struct{}

type preflightSubject struct {
	manifest.Install
	CRDs []manifest.CRD `json:"crds"`
}

// refusal is a preflight check's verdict, as opposed to a failure to run the check.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func (preflight) Pass(ctx context.Context, call Call) (*Outputs, error) {
	_, old, err := subjects[preflightSubject](call)
	if err != nil {
		return nil, err
	}
	err = onCluster(ctx, call, func(c *cluster, now preflightSubject) error {
		if !known(now.Namespace) {
			return nil
		}
		existing, err := c.existing(ctx, now.Objects)
		if err != nil {
			return err
		}
		err = errors.Join(
			checkOwners(existing, now.Install, old == nil, call.Settings.Adopt),
			c.checkRunning(ctx, now, old),
			c.checkCRDs(ctx, now.CRDs))
		if err != nil || call.Preview || !call.Settings.Adopt {
			return err
		}
		return c.takeOver(ctx, existing)
	})
	if err != nil && call.Preview && !errors.As(err, &refusal{}) {
		call.Log.Warn(fmt.Sprintf("the preflight checks will run at `up`, because this preview could not run them: %v", err))
		err = nil
	}
	return &Outputs{}, err
}

func (preflight) Leave(context.Context, Call) error { return nil }

func known(values ...string) bool { return !slices.Contains(values, prop.UnknownString) }

func allowed(what string) bool {
	return slices.Contains(strings.FieldsFunc(os.Getenv(envAllow), func(r rune) bool { return r == ',' || r == ' ' }), what)
}

// checkRunning compares the new install with the controller that runs now. It asks the cluster, not
// the state, so it covers adoption and lets a stack move to a new cluster.
func (c *cluster) checkRunning(ctx context.Context, now preflightSubject, old *preflightSubject) error {
	was := now
	if old != nil {
		was = *old
	}
	live, err := c.get(ctx, deploymentRef(was.Namespace, was.Deployment))
	if live == nil {
		return err
	}

	var refusals []error
	if name := manifest.Flag(live, "cluster-name"); known(now.ClusterName) && name != now.ClusterName && !allowed(allowClusterNameChange) {
		refusals = append(refusals, refuse("clusterName: the running controller uses %q. It finds its load balancers by "+
			"that name, so under %q it would leave them behind and make new ones. Change it back, or delete the "+
			"Ingresses and Services first and run with %s=%s", name, now.ClusterName, envAllow, allowClusterNameChange))
	}
	if input := moved(now.Install, was.Install, live); input != "" {
		refusals = append(refusals, refuse("%s: the running controller (%s, pods %s) cannot be moved in one step "+
			"without refusing requests. Change it back, or: 1. remove the component from the program and run "+
			"`%s=orphan pulumi up`, which leaves the load balancers serving; 2. add it again with the new names and run "+
			"`pulumi up`. See %s", input, live.Ref().ID(), manifest.Selector(live), envTeardown, migratingDocs))
	}
	if now.Certificate != "" && manifest.CertificateVolume(live).Text("secretName") == now.Secret {
		refusals = append(refusals, c.checkIssuer(ctx, now.Install))
	}
	return errors.Join(refusals...)
}

// moved names the input whose change would run two leaders or leave the Service without pods.
func moved(now, was manifest.Install, live manifest.Object) string {
	switch {
	case now.Namespace != was.Namespace:
		return "namespace"
	case now.ReleaseName != was.ReleaseName:
		return "releaseName"
	case known(now.Selector) && now.Selector != manifest.Selector(live) && (now.Deployment == was.Deployment || now.Service == was.Service):
		return "releaseName or values.nameOverride"
	}
	return ""
}

// checkIssuer refuses to let cert-manager put a certificate from a new CA into a mounted Secret.
func (c *cluster) checkIssuer(ctx context.Context, now manifest.Install) error {
	live, err := c.get(ctx, certificateRef(now.Namespace, now.Certificate))
	if err != nil || live != nil && (strings.Contains(now.Issuer, prop.UnknownString) || manifest.Issuer(live) == now.Issuer) {
		return err
	}
	return refuse("certificates.certManager: %s would replace the certificate in Secret %s while the pods mount it, and "+
		"requests would be refused until every kubelet had noticed. Do it in two steps: 1. remove "+
		"certificates.certManager and run `pulumi up`; 2. add it again with this issuer and run `pulumi up`", now.Issuer, now.Secret)
}

// checkCRDs refuses definitions that cannot read what the cluster has stored.
func (c *cluster) checkCRDs(ctx context.Context, crds []manifest.CRD) error {
	if allowed(allowCRDDowngrade) {
		return nil
	}
	var older []string
	for _, crd := range crds {
		live, err := c.get(ctx, manifest.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: manifest.KindCRD, Name: crd.Name})
		if err != nil {
			return err
		}
		for _, stored := range live.Texts("status", "storedVersions") {
			if !slices.Contains(crd.Versions, stored) || version.CompareKubeAwareVersionStrings(stored, crd.Storage) > 0 {
				older = append(older, fmt.Sprintf("%s is stored as %s, the chart has %s", crd.Name, stored, crd.Storage))
			}
		}
	}
	if len(older) == 0 {
		return nil
	}
	return refuse("chart.version: its CRDs are older than the cluster's across a storage version (%s). Use a newer chart, "+
		"or set skipCrds to keep the cluster's CRDs. If you have migrated the stored objects back, run with %s=%s",
		strings.Join(older, "; "), envAllow, allowCRDDowngrade)
}
