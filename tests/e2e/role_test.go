package e2e

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// logAssociations returns a function that says whether the stand-in AWS provider has an association.
func (w *world) logAssociations() (exists func() bool) {
	file := filepath.Join(w.Dir, "aws.log")
	w.stack.Env["STANDIN_AWS_LOG"] = file
	return func() bool {
		log, _ := os.ReadFile(file)
		count := func(op string) int {
			return len(regexp.MustCompile(`"op":"`+op+`".*PodIdentityAssociation`).FindAll(log, -1))
		}
		return count("create") > count("delete")
	}
}

// follow has the webhook learn of each change to the association some seconds late, as that of EKS does.
func follow(ctx context.Context, identity *cluster.PodIdentity, exists func() bool) {
	for ctx.Err() == nil {
		seen := exists()
		time.Sleep(2 * time.Second)
		identity.Associated.Store(seen)
	}
}

// startNotingCallers is a world in which anyone may call AWS. lastKey is the access key of the latest call.
func startNotingCallers(t *testing.T) (w *world, lastKey func() string) {
	var last atomic.Value
	last.Store("")
	w = startBehindIAM(t, func(r *http.Request) bool {
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		key, _, _ := strings.Cut(credential, "/")
		last.Store(key)
		return true
	})
	return w, func() string { return last.Load().(string) }
}

func TestWhatIsProvenIsTheRoleThatTheInputsName(t *testing.T) {
	w, lastKey := startNotingCallers(t)
	w.installStandInAWS()
	identity, associationExists := w.startPodIdentity(), w.logAssociations()
	// The time-out is also how long an `up` waits for EKS to see an association.
	impatient := func(check string) pulumi.RunFunc {
		return stack.Install(values{"replicaCount": 1, "iam": values{"podIdentity": values{}}, "awsCheck": check, "readyTimeoutSeconds": 25})
	}
	irsa := stack.Install(values{"replicaCount": 1, "iam": values{"irsa": values{"oidcProviderArn": oidc}}})

	w.step("Pod Identity that never reaches the pods fails, though the node's role works", func(w *world) {
		w.fails(w.tryUp(impatient("require")), "does not have the role that the inputs name", "has a Pod Identity association for")
	})
	w.step("under warn it is a warning", func(w *world) {
		assert.Contains(w, w.up(impatient("warn")).Output, "warning: the controller does not have the role")
	})
	w.step("once EKS sees the association, an up gives the pods their role", func(w *world) {
		identity.Associated.Store(true)
		lines := warnings(w.up(stack.Install(values{"replicaCount": 1, "iam": values{"podIdentity": values{}}})))
		assert.Equal(w, []string{"warning: the controller is not healthy, so `up` waits for it: " +
			"its pods started before EKS could give them their role, and must be restarted"}, lines)
		assert.Equal(w, cluster.PodIdentityKey, lastKey())
	})
	w.step("a refresh that runs a program with IRSA leaves the association", func(w *world) {
		w.stack.Program = irsa
		w.ok(w.stack.RefreshWithProgram(w.Context()))
		assert.True(w, associationExists())
	})
	w.step("a move to IRSA does not roll the pods while EKS still uses the association", func(w *world) {
		pods := w.get("pods", ".items[*].metadata.name")
		hasty := stack.Install(values{"replicaCount": 1, "iam": values{"irsa": values{"oidcProviderArn": oidc}}, "readyTimeoutSeconds": 3})
		w.fails(w.tryUp(hasty), "EKS to forget the Pod Identity association", "run `pulumi up` again")
		assert.Equal(w, pods, w.get("pods", ".items[*].metadata.name"))
	})
	go follow(t.Context(), identity, associationExists)
	w.step("it ends with pods that call AWS by IRSA", func(w *world) {
		w.converges(irsa)
		assert.False(w, associationExists())
		assert.NotContains(w, w.get("pods", "..env[*].name"), "AWS_CONTAINER_CREDENTIALS_FULL_URI")
		assert.Equal(w, cluster.IRSAKey(w.outputs()["roleArn"].(string)), lastKey())
		assert.Empty(w, w.up(irsa).Changes())
	})
}

func TestARoleInTheValuesAndCRDsThatAreOld(t *testing.T) {
	w, lastKey := startNotingCallers(t)
	w.startPodIdentity()
	w.kubectl(append([]string{"create"}, w.publishChartOfFixtures()...)...)
	// Charts before 1.11 lack this field, which the API server then drops.
	const field = "/schema/openAPIV3Schema/properties/spec/properties/targetGroupName"
	w.kubectl("patch", "crd/targetgroupbindings.elbv2.k8s.aws", "--type=json", "--patch", w.json([]any{
		values{"op": "remove", "path": "/spec/versions/0" + field}, values{"op": "remove", "path": "/spec/versions/1" + field},
	}))
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
	withRole := func(name string) pulumi.RunFunc {
		annotations := values{"eks.amazonaws.com/role-arn": "arn:aws:iam::123456789012:role/" + name}
		return stack.Install(values{"replicaCount": 1, "skipCrds": true, "serviceAccount": values{"annotations": annotations}})
	}

	w.step("access is proven with a CRD that cannot name a target group", func(w *world) {
		assert.NotContains(w, w.up(withRole("first")).Output, "warning")
	})
	w.step("a new role rolls the pods, and is proven", func(w *world) {
		w.converges(withRole("second"))
		assert.Contains(w, w.get("pods", "..env[*].value"), "role/second")
		assert.Equal(w, cluster.IRSAKey("second"), lastKey())
	})
}
