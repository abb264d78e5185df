package eks

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const awsCLI = "--region us-east-2 eks get-token --cluster-name prod"

func TestIdentityIsTheOneThatTheExecEntryUses(t *testing.T) {
	ours := strings.Join(execArgs(KubeconfigArgs{ClusterName: "prod", Region: "us-east-2"}), " ")
	for name, c := range map[string]struct {
		args, env string
		noKeys    bool
		want      string
	}{
		"ours":                  {args: ours, want: testKeyID},
		"ours with a profile":   {args: ours + " --profile work", want: "AKIDWORK"},
		"ours with a role":      {args: ours + " --role-arn " + testRole, want: "AKIDROLE"},
		"aws with a profile":    {args: awsCLI + " --profile=work", want: "AKIDWORK"},
		"aws with --role":       {args: awsCLI + " --role " + testRole, want: "AKIDROLE"},
		"AWS_PROFILE":           {args: awsCLI, env: "AWS_PROFILE=work", noKeys: true, want: "AKIDWORK"},
		"keys over AWS_PROFILE": {args: awsCLI, env: "AWS_PROFILE=work", want: testKeyID},
		"as eksctl writes it":   {args: awsCLI, env: "AWS_STS_REGIONAL_ENDPOINTS=regional", want: testKeyID},
		"no region":             {args: "eks get-token --cluster-name prod", want: testKeyID},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t).write("config", workProfile)
			if c.noKeys {
				unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
			}
			who, ok := Identity(t.Context(), strings.Fields(c.args), strings.Fields(c.env))
			assert.True(t, ok)
			assert.Equal(t, "arn:aws:iam::111122223333:user/"+c.want, who)
		})
	}
}

func TestIdentityFallsBackToADescription(t *testing.T) {
	isolate(t).fail(stsError(http.StatusForbidden, "ExpiredToken"))
	who, _ := Identity(t.Context(), strings.Fields(awsCLI), nil)
	assert.Contains(t, who, "the default AWS credential chain")
	assert.Contains(t, who, "ExpiredToken")

	who, _ = Identity(t.Context(), strings.Fields(awsCLI+" --profile gone"), nil)
	assert.Equal(t, `the profile "gone"`, who)

	for _, setting := range []string{"AWS_ROLE_ARN=" + testRole, "AWS_ACCESS_KEY_ID=AKIDENTRY"} {
		who, _ = Identity(t.Context(), strings.Fields(awsCLI), []string{setting})
		assert.Contains(t, who, "sets in its env")
	}
}

func TestOtherExecEntriesHaveNoIdentity(t *testing.T) {
	aws := isolate(t)
	for _, args := range []string{"", "oidc-login get-token", "token --client-id x"} {
		_, ok := Identity(t.Context(), strings.Fields(args), nil)
		assert.False(t, ok, args)
	}
	assert.Empty(t, aws.seen())
}
