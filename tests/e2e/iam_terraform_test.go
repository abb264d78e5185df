package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/cluster"
	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

func TestIAMWithTheTerraformProvider(t *testing.T) {
	w := startWithAWS(t)
	aws := w.aws
	// The provider puts a socket here, and a test's own folder has too long a path for one.
	dir, err := os.MkdirTemp(w.Dir, "aws")
	require.NoError(t, err)
	port, err := w.Cluster.StartTerraformAWS(t.Context(), aws, dir)
	require.NoError(t, err)
	w.stack.Env["PULUMI_DEBUG_PROVIDERS"] = fmt.Sprint("aws:", port)
	require.NoError(t, aws.CreateCluster(t.Context()))

	identity, err := w.Cluster.StartPodIdentity(t.Context())
	require.NoError(t, err)
	identity.Associated.Store(true)

	install := func(w *world, iam, gates values) (permissions string) {
		w.up(stack.Install(values{
			"iam": iam, "region": nil, "vpcId": nil,
			"values": values{"replicaCount": 1, "controllerConfig": values{"featureGates": gates}},
		}))
		assert.Subset(w, strings.Fields(w.get(deployment, ".spec.template.spec.containers[0].args[*]")),
			[]string{"--aws-region=" + cluster.Region, "--aws-vpc-id=" + aws.VPCID}, "filled in from the provider")
		outputs := w.outputs()
		assert.Equal(w, []any{outputs["roleArn"]}, aws.AssociatedRoles())
		inIAM, err := aws.IAM(w.Context())
		require.NoError(w, err)
		documents, err := aws.Permissions(w.Context(), outputs["roleName"].(string))
		require.NoError(w, err)
		assert.Subset(w, inIAM, []any{outputs["roleArn"], outputs["policyArn"]})
		assert.Len(w, inIAM, 1+len(documents), "one role, and no policy that it lacks")
		return strings.Join(documents, "\n")
	}
	const (
		ours      = `"aws:ResourceTag/elbv2.k8s.aws/cluster":"` + cluster.Name + `"`
		elsewhere = "arn:aws:iam::111122223333:role/elsewhere"
	)

	w.step("install", func(w *world) {
		permissions := install(w, values{"podIdentity": values{"tags": values{"team": "net"}}}, values{"EnableCertificateManagement": true})
		assert.Contains(w, permissions, "acm:RequestCertificate")
		assert.NotContains(w, permissions, ours)
	})
	w.step("no diff, also after a refresh", func(w *world) {
		w.settled()
		w.ok(w.stack.Refresh(w.Context()))
		w.settled()
	})
	role := values{
		"tags":             values{"team": "net"},
		"policyStatements": []any{values{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": elsewhere}},
		"trustStatements":  []any{values{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": values{"AWS": elsewhere}}},
	}
	w.step("an update changes, adds and removes policies on the same role", func(w *world) {
		arn := w.outputs()["roleArn"]
		permissions := install(w, values{"podIdentity": role, "scope": "cluster"}, values{})
		assert.Equal(w, arn, w.outputs()["roleArn"])
		assert.Contains(w, permissions, ours)
		assert.Contains(w, permissions, elsewhere)
		assert.NotContains(w, permissions, "acm:RequestCertificate")
	})
	w.step("a name and a path replace the role and its policies", func(w *world) {
		role["name"], role["path"] = "chosen", "/eks/"
		assert.Contains(w, install(w, values{"podIdentity": role, "scope": "cluster"}, values{}), ours)
		assert.Equal(w, "arn:aws:iam::"+cluster.Account+":role/eks/chosen", w.outputs()["roleArn"])
		w.settled()
	})
	w.step("destroy", func(w *world) {
		w.ok(w.destroy())
		inIAM, err := aws.IAM(w.Context())
		require.NoError(w, err)
		assert.Empty(w, inIAM)
		assert.Empty(w, aws.AssociatedRoles())
	})
}
