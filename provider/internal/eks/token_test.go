package eks

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/ekstest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

const workProfile = "[profile work]\naws_access_key_id = AKIDWORK\naws_secret_access_key = work-secret\n"

func TestTokenIsReportedGoodFor14Minutes(t *testing.T) {
	isolate(t)
	u, expires := mustToken(t)
	assert.Equal(t, testKeyID, ekstest.KeyOf(u))
	assert.WithinDuration(t, time.Now().Add(14*time.Minute), expires, 30*time.Second)
}

func TestProfileOverridesKeysInTheEnvironment(t *testing.T) {
	isolate(t).write("config", workProfile)
	u, _ := mustToken(t, "--profile", "work")
	assert.Equal(t, "AKIDWORK", ekstest.KeyOf(u))
}

func TestAssumedRoleSignsAndBoundsTheExpiry(t *testing.T) {
	aws := isolate(t)
	aws.roleLifetime = 5 * time.Minute
	u, expires := mustToken(t, "--role-arn", testRole)
	assert.Equal(t, "AKIDROLE", ekstest.KeyOf(u))
	assert.Equal(t, "sts.us-east-2.amazonaws.com", u.Host)
	assert.WithinDuration(t, time.Now().Add(5*time.Minute), expires, 30*time.Second)
	assert.Equal(t, []string{"AssumeRole " + testKeyID}, aws.seen())
}

func TestTokenIgnoresSettingsThatAClusterWouldRefuse(t *testing.T) {
	isolate(t)
	t.Setenv("AWS_ENDPOINT_URL_STS", os.Getenv("AWS_ENDPOINT_URL"))
	t.Setenv("AWS_USE_DUALSTACK_ENDPOINT", "true")
	t.Setenv("AWS_AUTH_SCHEME_PREFERENCE", "sigv4a")
	u, _ := mustToken(t)
	assert.Equal(t, "sts.us-east-2.amazonaws.com", u.Host)
	assert.Contains(t, u.Query().Get("X-Amz-Credential"), "/us-east-2/sts/")
	assert.Equal(t, "host;x-k8s-aws-id", u.Query().Get("X-Amz-SignedHeaders"))
}

func TestWebIdentitySigns(t *testing.T) {
	aws := isolate(t)
	unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	t.Setenv("AWS_ROLE_ARN", testRole)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", aws.write("jwt", "made-up"))
	aws.fail(stsError(http.StatusBadRequest, "InvalidIdentityToken"))
	u, _ := mustToken(t)
	assert.Equal(t, "AKIDROLE", ekstest.KeyOf(u))
}

func TestTransientFaultsAreRetriedAndLogged(t *testing.T) {
	aws := isolate(t)
	aws.fail(reset, stsError(http.StatusServiceUnavailable, "Unavailable"), stsError(http.StatusBadRequest, "Throttling"))
	code, stdout, stderr := runToken(t, "--role-arn", testRole)
	require.Zero(t, code, stderr)
	assert.True(t, json.Valid([]byte(stdout)))
	assert.Len(t, aws.seen(), 4)
	assert.Contains(t, stderr, "(attempt 1 of 8)")
	assert.Equal(t, 3, strings.Count(stderr, "retrying in"))
}

func TestRetriesHaveOneLayer(t *testing.T) {
	policy := retry.Default
	t.Cleanup(func() { retry.Default = policy })
	retry.Default = retry.Policy{Attempts: 3, First: time.Millisecond, Longest: time.Millisecond}

	aws := isolate(t)
	aws.write("config", workProfile+"[profile admin]\nsource_profile = work\nrole_arn = "+testRole+"\n")
	aws.fail(slices.Repeat([]http.HandlerFunc{reset}, 20)...)
	code, _, _ := runToken(t, "--profile", "admin", "--role-arn", testRole)
	assert.Equal(t, exitFailure, code)
	assert.Len(t, aws.seen(), 3)
}

func TestFailureSaysWhatWasTriedAndWhatToDo(t *testing.T) {
	process := func(output string) func(*fakeAWS) {
		return func(f *fakeAWS) {
			f.write("config", "[profile p]\ncredential_process = cat "+f.write("output", output)+"\n")
		}
	}
	for name, c := range map[string]struct {
		arrange func(*fakeAWS)
		args    []string
		want    []string
	}{
		"nothing configured": {
			arrange: func(f *fakeAWS) { unsetenv(f.t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY") },
			want:    []string{"tried the default AWS credential chain", "set AWS_PROFILE"},
		},
		"missing profile": {
			arrange: func(*fakeAWS) {},
			args:    []string{"--profile", "gone"},
			want:    []string{`the profile "gone" is not in this machine's AWS configuration`},
		},
		"not signed in": {
			arrange: func(f *fakeAWS) {
				f.t.Setenv("HOME", f.dir)
				f.write("config", "[profile p]\nsso_session = s\nsso_account_id = 111122223333\nsso_role_name = r\n"+
					"[sso-session s]\nsso_region = us-east-2\nsso_start_url = https://sso.invalid/start\n")
			},
			args: []string{"--profile", "p"},
			want: []string{"SSO", "aws sso login --profile p"},
		},
		"MFA": {
			arrange: func(f *fakeAWS) {
				f.write("config", workProfile+"[profile p]\nsource_profile = work\nmfa_serial = m\nrole_arn = "+testRole+"\n")
			},
			args: []string{"--profile", "p"},
			want: []string{"mfa_serial"},
		},
		"process prints keys that are not JSON": {
			arrange: process("SecretAccessKey=" + testSecret),
			args:    []string{"--profile", "p"},
			want:    []string{`the profile "p"`, "not the expected JSON"},
		},
		"process prints expired keys": {
			arrange: process(fmt.Sprintf(
				`{"Version":1,"AccessKeyId":"A","SecretAccessKey":%q,"Expiration":"2020-01-01T00:00:00Z"}`, testSecret)),
			args: []string{"--profile", "p"},
			want: []string{"expired at 2020-01-01"},
		},
		"role refuses": {
			arrange: func(f *fakeAWS) { f.fail(stsError(http.StatusForbidden, "AccessDenied")) },
			args:    []string{"--role-arn", testRole},
			want:    []string{"cannot assume " + testRole + " with the default AWS credential chain", "trust policy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.arrange(isolate(t))
			code, stdout, stderr := runToken(t, c.args...)
			assert.Equal(t, exitFailure, code)
			assert.Empty(t, stdout)
			for _, want := range c.want {
				assert.Contains(t, stderr, want)
			}
			assert.NotContains(t, stderr, testSecret)
			assert.NotContains(t, stderr, "retrying")
		})
	}
}

func TestWrongFlagsAreUsageErrors(t *testing.T) {
	isolate(t)
	for _, args := range [][]string{{"--region", "us-east-2a"}, {"--cluster-name="}, {"--role-arn", "x"}, {"--what"}, {"extra"}} {
		code, stdout, stderr := runToken(t, args...)
		assert.Equal(t, exitUsage, code, args)
		assert.Empty(t, stdout)
		assert.NotEmpty(t, stderr)
	}
}
