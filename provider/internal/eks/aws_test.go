package eks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/internal/testkit/ekstest"
)

const (
	testKeyID  = "AKIDENVIRONMENT"
	testSecret = "made-up-secret"
	testRole   = "arn:aws:iam::111122223333:role/deployer"
)

func TestMain(m *testing.M) { os.Exit(ekstest.RunOnLoopback(m)) }

// fakeAWS answers for STS and EKS on loopback.
type fakeAWS struct {
	t   *testing.T
	dir string

	mu sync.Mutex
	// faults answer the next requests, one each.
	faults []http.HandlerFunc
	// calls holds "ACTION KEY-ID" for each request.
	calls        []string
	cluster      map[string]any
	roleLifetime time.Duration
}

// isolate cuts the test off from this machine's AWS set-up, and from AWS.
func isolate(t *testing.T) *fakeAWS {
	f := &fakeAWS{t: t, dir: t.TempDir(), roleLifetime: time.Hour}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			unsetenv(t, name)
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", testKeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", testSecret)
	t.Setenv("AWS_CONFIG_FILE", f.write("config", ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", f.write("credentials", ""))
	return f
}

func unsetenv(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "")
		require.NoError(t, os.Unsetenv(name))
	}
}

func (f *fakeAWS) write(name, text string) string {
	path := filepath.Join(f.dir, name)
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (f *fakeAWS) fail(faults ...http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = faults
}

func (f *fakeAWS) seen() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls
}

var signedBy = regexp.MustCompile(`Credential=(\w+)|$`)

func (f *fakeAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	action, key := r.FormValue("Action"), signedBy.FindStringSubmatch(r.Header.Get("Authorization"))[1]
	if action == "" {
		action = "DescribeCluster"
	}
	f.calls = append(f.calls, strings.TrimSpace(action+" "+key))
	if len(f.faults) > 0 {
		fault := f.faults[0]
		f.faults = f.faults[1:]
		fault(w, r)
		return
	}

	result := "<Arn>arn:aws:iam::111122223333:user/" + key + "</Arn>"
	switch action {
	case "DescribeCluster":
		_ = json.NewEncoder(w).Encode(map[string]any{"cluster": f.cluster})
		return
	case "AssumeRole", "AssumeRoleWithWebIdentity":
		result = "<Credentials><AccessKeyId>AKIDROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>" +
			"<SessionToken>session</SessionToken><Expiration>" +
			time.Now().Add(f.roleLifetime).UTC().Format(time.RFC3339) + "</Expiration></Credentials>"
	}
	_, _ = fmt.Fprintf(w, "<%sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
}

func reset(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func stsError(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>no</Message></Error></ErrorResponse>", code)
	}
}

func eksError(status int, code, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amzn-ErrorType", code)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
	}
}

// runToken runs the command for the cluster "prod" in us-east-2, unless args say otherwise.
func runToken(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = TokenCommand(t.Context(), append([]string{"--cluster-name", "prod", "--region", "us-east-2"}, args...), &out, &errs)
	return code, out.String(), errs.String()
}

func mustToken(t *testing.T, args ...string) (*url.URL, time.Time) {
	t.Helper()
	code, stdout, stderr := runToken(t, args...)
	require.Zero(t, code, stderr)
	var credential struct {
		Status struct {
			Token               string
			ExpirationTimestamp time.Time
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &credential))
	return ekstest.Presigned(t, credential.Status.Token), credential.Status.ExpirationTimestamp
}
