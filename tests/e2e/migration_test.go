package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/stack"
)

// protectedArgs is the program of testdata/stacks/protected, which also has the option protect.
var protectedArgs = values{"chart": values{"version": "3.7.1"}, "certificates": values{"validityPeriodHours": 876000}}

// restore imports a recorded stack and creates its objects, as its provider did. The fixture leaves
// out each CRD's spec, which is the chart's own text, so that is put back from the chart. It
// returns each object's recorded UID followed by its new one.
func (w *world) restore(fixture string) (uids []string) {
	w.applyCRDsOfFixtures()
	var state stack.State
	require.NoError(w, json.Unmarshal([]byte(w.read(fixture)), &state))
	for _, crd := range state.OfKind("CustomResourceDefinitionPatch") {
		var spec values
		require.NoError(w, json.Unmarshal([]byte(w.get("crd/"+string(crd.ID), ".spec")), &spec))
		crd.Outputs["spec"] = spec
		delete(spec, "conversion")
		crd.Inputs["spec"], crd.Outputs["__inputs"].(values)["spec"] = spec, spec
	}
	require.NoError(w, w.stack.Import(w.Context(), &state))
	uids = w.createObjectsOfState()
	w.awaitWebhook()
	return uids
}

func (w *world) applyCRDsOfFixtures() {
	w.kubectl(append([]string{"apply", "--server-side", "--field-manager=awslbc"}, w.publishChartOfFixtures()...)...)
	w.kubectl("wait", "--for=condition=Established", "crds", "--all")
}

// createObjectsOfState returns each object's recorded UID followed by its new one.
func (w *world) createObjectsOfState() (uids []string) {
	for _, r := range w.state("--show-secrets").Deployment.Resources {
		if !strings.HasPrefix(string(r.Type), "kubernetes:") || strings.HasSuffix(string(r.Type), "Patch") {
			continue
		}
		// The webhooks are among the earlier objects, and refuse an Ingress until a pod answers.
		if r.Type.Name() == "Ingress" {
			w.awaitWebhook()
		}
		uid := w.tool(w.json(revealed(w, r.Inputs)), "kubectl", "create", "--field-manager=pulumi-kubernetes", "--filename=-", "--output=jsonpath={.metadata.uid}")
		uids = append(uids, revealed(w, r.Outputs["metadata"]).(values)["uid"].(string), uid)
	}
	return uids
}

// revealed replaces the secrets in a state that was exported with --show-secrets by their values.
func revealed(w *world, v any) any {
	switch node := v.(type) {
	case values:
		if node[sig.Key] == sig.Secret {
			require.NoError(w, json.Unmarshal([]byte(node["plaintext"].(string)), &v))
			return revealed(w, v)
		}
		for key, item := range node {
			node[key] = revealed(w, item)
		}
	case []any:
		for i, item := range node {
			node[i] = revealed(w, item)
		}
	}
	return v
}

func TestAProtectedStackOfTheFirstReleaseMovesInOneUp(t *testing.T) {
	w := start(t)
	w.restore(filepath.Join("testdata", "stacks", "protected", "v0.1.0.json"))
	crds := func() string { return w.kubectl("get", "crds", "--output=jsonpath={..uid}") }
	before := crds()

	w.step("a rename in the same up is refused, with adopt too", func(w *world) {
		for _, args := range []values{nil, {"adopt": true}} {
			w.fails(w.preview(named("edge", args)), "give it an alias")
		}
	})
	w.step("nothing is replaced or deleted", func(w *world) {
		program := stack.Install(protectedArgs, pulumi.Protect(true))
		w.whole(func() {
			w.onlyMovesOn(append(w.ok(w.preview(program)).Changes(), w.up(program).Changes()...), "update Crd", "create Teardown")
		})
		assert.Equal(w, before, crds())
	})
	w.step("it is then as safe as a new one", func(w *world) {
		w.up(stack.Install(protectedArgs))
		w.whole(func() { w.up(named("edge", protectedArgs)) })
		w.whole(func() {
			w.withEnv("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true", func() { w.up(named("edge", protectedArgs), "--replace", w.urnOf("Deployment")) })
		})
		w.unrefused(func() { w.ok(w.destroy()) })
		assert.Empty(w, w.leftovers())
		assert.Equal(w, before, crds())
	})
}

// restoreIAM makes the role, the policies and the association that the stack's state has.
func (w withIAM) restoreIAM() {
	state := w.state()
	text := func(v any) string { return v.(string) }
	for _, policy := range state.OfKind("Policy") {
		require.NoError(w, w.aws.CallIAM(w.Context(), "CreatePolicy", "PolicyName", text(policy.Outputs["name"]), "PolicyDocument", text(policy.Inputs["policy"])))
	}
	for _, role := range state.OfKind("Role") {
		if role.Type.Package() == "aws" {
			require.NoError(w, w.aws.CallIAM(w.Context(), "CreateRole",
				"RoleName", text(role.Outputs["name"]), "AssumeRolePolicyDocument", text(role.Inputs["assumeRolePolicy"])))
		}
	}
	for _, set := range state.OfKind("RolePolicyAttachmentsExclusive") {
		for _, arn := range set.Inputs["policyArns"].([]any) {
			w.attach(text(set.Inputs["roleName"]), text(arn))
		}
	}
	for _, link := range state.OfKind("RolePolicyAttachment") {
		w.attach(text(link.Inputs["role"]), text(link.Inputs["policyArn"]))
	}
	w.aws.RestoreAssociation(state.OfKind("PodIdentityAssociation")[0].Outputs)
}

// protectedWithRole is the program of testdata/stacks/with-role. Its variable is a made-up
// credential, which the stack of 0.2.0 has in plain text.
func protectedWithRole(protect bool) pulumi.RunFunc {
	args := values{
		"iam":          values{"podIdentity": values{"policyArns": []any{policyARN("Listed")}}},
		"featureGates": values{"EnableCertificateManagement": true},
		"values":       values{"env": values{"PROXY_PASSWORD": madeUpPassword}},
		"allow":        []any{"cluster-name-change"},
	}
	maps.Copy(args, protectedArgs)
	return stack.Install(args, pulumi.Protect(protect))
}

const madeUpPassword = "made-up-password"

func TestProtectedStacksOfReleasesKeepTheirRole(t *testing.T) {
	t.Parallel()
	dir := filepath.Join("testdata", "stacks", "with-role")

	releases, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { startWithIAM(t).movesOn(filepath.Join(dir, release.Name())) })
		t.Run(release.Name()+" with no up", func(t *testing.T) { startWithIAM(t).isDestroyed(filepath.Join(dir, release.Name())) })
	}
}

// restoreWithRole makes a recorded stack's objects, its record and its role.
func (w withIAM) restoreWithRole(fixture string) {
	uids := w.restore(filepath.Join(fixture, "stack.json"))
	record := "awslbc-" + strings.ToLower(string(w.state().OfKind("Preflight")[0].ID))
	w.applyRecord(record, strings.NewReplacer(uids...).Replace(w.read(filepath.Join(fixture, "record.json"))))
	w.createPolicy("Listed")
	w.restoreIAM()
}

func (w withIAM) isDestroyed(fixture string) {
	w.restoreWithRole(fixture)
	w.ok(w.stack.Run(w.Context(), "state", "unprotect", "--all", "--yes"))

	w.step("not in another cluster, though its state does not say which is its own", func(w *world) {
		other := startWith(w.T, "")
		w.withEnv("KUBECONFIG", other.Cluster.Kubeconfig, func() { w.fails(w.destroy(), noSuchInstall) })
	})
	w.unrefused(func() { w.ok(w.destroy()) })
	assert.Empty(w, w.leftovers())
	assert.Equal(w, []string{policyARN("Listed")}, w.inIAM())
	assert.Empty(w, w.aws.AssociatedRoles())
}

func (w withIAM) movesOn(fixture string) {
	w.restoreWithRole(fixture)
	w.createPolicy("Organisation")
	w.attach(w.outputs()["roleName"].(string), policyARN("Organisation"))
	pods := w.get("pods", "..uid")
	// The role of 0.2.0 gains this one action.
	permissions := strings.Replace(w.permissions(), `"wafv2:DisassociateWebACL","shield`, `"wafv2:DisassociateWebACL","wafv2:ListWebACLs","shield`, 1)

	w.step("its standing allowance accepts nothing", func(w *world) {
		w.fails(w.preview(stack.Install(values{"clusterName": "renamed", "allow": []any{"cluster-name-change"}})), "came with an earlier `up`")
	})
	w.part("nothing is replaced, deleted or detached", func(w withIAM) {
		program := protectedWithRole(true)
		w.whole(func() {
			changes := append(w.ok(w.preview(program)).Changes(), w.up(program).Changes()...)
			w.onlyMovesOn(changes, "update Attachments", "create RolePolicyAttachment", "update Policy lbc-policy")
		})
		assert.Zero(w, w.detachments())
		assert.Equal(w, permissions, w.permissions())
		assert.Equal(w, pods, w.get("pods", "..uid"))
	})
	w.step("its credential is encrypted from then on", func(w *world) {
		w.lacks(w.state().Text, madeUpPassword)
	})
	w.part("it is then destroyed whole", func(w withIAM) {
		w.up(protectedWithRole(false), "--refresh")
		assert.Equal(w, permissions, w.permissions())
		w.ok(w.destroy())
		assert.Empty(w, w.leftovers())
		assert.ElementsMatch(w, []string{policyARN("Listed"), policyARN("Organisation")}, w.inIAM())
		assert.Empty(w, w.aws.AssociatedRoles())
	})
}
