package awscheck

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func TestOnlyPodsThatHaveTheNamedRoleProveIt(t *testing.T) {
	const other = "arn:aws:iam::111122223333:role/other"
	var (
		none        = Role{Digest: manifest.Digest("")}
		irsa        = Role{Digest: manifest.Digest(role)}
		createdIRSA = Role{Digest: manifest.Digest(role), Created: true}
		associated  = Role{Digest: manifest.Digest(role), PodIdentity: true, Created: true}

		keys  = Env{"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "made-up"}
		agent = Env{"AWS_CONTAINER_CREDENTIALS_FULL_URI": "http://agent", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "/token"}

		forAssociation = map[string]string{manifest.AnnotationPodRole: role}
	)
	token := func(arn string) Env { return Env{"AWS_ROLE_ARN": arn, "AWS_WEB_IDENTITY_TOKEN_FILE": "/token"} }
	forIRSA := func(arn string) map[string]string {
		return map[string]string{manifest.AnnotationPodRole: arn, manifest.AnnotationPodRoleSource: "service-account"}
	}
	for name, c := range map[string]struct {
		named   Role
		madeFor map[string]string
		env     []Env
		// bare is a cluster without EKS's webhook.
		bare bool
		// says is empty if the pod has the role.
		says   string
		unsure bool
	}{
		"no role, and the node's":         {named: none},
		"no role, and keys":               {named: none, env: []Env{keys}},
		"no role, and an association":     {named: none, env: []Env{agent}},
		"IRSA":                            {named: irsa, madeFor: forIRSA(role), env: []Env{token(role)}},
		"IRSA, which an SDK takes first":  {named: irsa, madeFor: forIRSA(role), env: []Env{token(role), agent}},
		"IRSA, with annotations stripped": {named: irsa, env: []Env{token(role)}},
		"IRSA, and half a key":            {named: irsa, madeFor: forIRSA(role), env: []Env{token(role), {"AWS_SECRET_ACCESS_KEY": "made-up"}}},
		"Pod Identity":                    {named: associated, madeFor: forAssociation, env: []Env{agent}},

		"Pod Identity that never came":    {named: associated, madeFor: forAssociation, bare: true, says: "the node's role at most"},
		"IRSA that EKS did not give":      {named: irsa, madeFor: forIRSA(role), says: "the node's role at most"},
		"IRSA where nothing gives it":     {named: irsa, madeFor: forIRSA(role), bare: true, says: "lacks the webhook", unsure: true},
		"keys before IRSA":                {named: irsa, madeFor: forIRSA(role), env: []Env{token(role), keys}, says: "values.envSecretName"},
		"keys before Pod Identity":        {named: associated, madeFor: forAssociation, env: []Env{agent, keys}, says: "access key"},
		"another role":                    {named: irsa, madeFor: forIRSA(role), env: []Env{token(other)}, says: "acts as " + other},
		"another role before the agent's": {named: associated, madeFor: forAssociation, env: []Env{agent, token(other)}, says: "acts as " + other},
		"an association for some role":    {named: irsa, madeFor: forIRSA(role), env: []Env{agent}, says: "To keep the association", unsure: true},
		"one that cannot be for this":     {named: createdIRSA, madeFor: forIRSA(role), env: []Env{agent}, says: "Delete the association"},
		"a role that was replaced":        {named: irsa, madeFor: forIRSA(other), bare: true, says: "--exclude"},
		"a role that was removed":         {named: none, madeFor: forIRSA(role), env: []Env{token(role)}, says: "--exclude"},
		"an association that was removed": {named: irsa, madeFor: forAssociation, env: []Env{agent}, says: "--exclude"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := Pod{Name: "lbc-1", Annotations: c.madeFor, Env: Env{}}
			for _, env := range c.env {
				maps.Copy(pod.Env, env)
			}
			assert.Equal(t, c.says == "", c.named.HeldBy(pod))
			if c.says != "" {
				verdict := c.named.Explain(pod, Facts{RoleARN: role, PodIdentity: c.named.PodIdentity}, !c.bare)
				assert.Contains(t, verdict.Message, c.says)
				assert.Equal(t, c.unsure, verdict.Unrecognised)
			}
		})
	}
}
