package cluster

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/tests/toolchain"
)

const presign = `
import base64, sys
from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

key, secret, cluster = sys.argv[1:]
url = "https://sts.us-west-2.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"
request = AWSRequest("GET", url, {"x-k8s-aws-id": cluster})
SigV4QueryAuth(Credentials(key, secret, "a session/token+="), "sts", "us-west-2", 60).add_auth(request)
print("k8s-aws-v1." + base64.urlsafe_b64encode(request.url.encode()).decode().rstrip("="))
`

// botocoreToken signs offline, with the library behind "aws eks get-token".
func botocoreToken(t *testing.T, accessKeyID, secretKey, clusterName string) string {
	t.Helper()
	python, err := toolchain.Python()
	require.NoError(t, err)
	output, err := exec.CommandContext(t.Context(), python, "-c", presign, accessKeyID, secretKey, clusterName).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func TestEKSRefusesEachKindOfBadToken(t *testing.T) {
	t.Parallel()
	eks := newEKS()
	eks.Allow("ADMIN", "secret", "arn:aws:iam::123456789012:user/admin")
	eks.Know("GUEST", "secret", "arn:aws:iam::123456789012:user/guest")
	good := botocoreToken(t, "ADMIN", "secret", Name)
	require.True(t, eks.review(good, time.Now().Add(10*time.Minute)).Authenticated, eks.Rejections())

	for _, test := range []struct {
		token string
		age   time.Duration
		want  string
	}{
		{good, 16 * time.Minute, "expired"},
		{good, -time.Hour, "future"},
		{good + "=", 0, "base64url"},
		{botocoreToken(t, "ADMIN", "wrong", Name), 0, "signature"},
		{botocoreToken(t, "ADMIN", "secret", "another-cluster"), 0, "signature"},
		{botocoreToken(t, "NOBODY", "secret", Name), 0, "unknown"},
		{botocoreToken(t, "GUEST", "secret", Name), 0, "user/guest has no access"},
	} {
		_, err := eks.authenticate(test.token, time.Now().Add(test.age))
		assert.ErrorContains(t, err, test.want)
	}
}

func TestAnEKSTokenWorksUntilItExpires(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Options{})
	f.EKS.Allow("ADMIN", "secret", "arn:aws:iam::123456789012:user/admin")
	list := func(token string) error {
		_, err := f.secretsThroughProxy(token).List(t.Context(), metav1.ListOptions{})
		return err
	}

	token := botocoreToken(t, "ADMIN", "secret", Name)
	require.NoError(t, list(token))
	assert.Equal(t, 1, f.EKS.Accepted())

	f.EKS.ExpireIssued()
	assert.True(t, apierrors.IsUnauthorized(list(token)))
	assert.NoError(t, list(botocoreToken(t, "ADMIN", "secret", Name)))
}
