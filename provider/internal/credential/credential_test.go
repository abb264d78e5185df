package credential

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type tree = map[string]any

const key = "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----\n"

func env(name string, value any) tree { return tree{"env": tree{name: value}} }

func TestWhatLooksLikeACredentialIsMarked(t *testing.T) {
	for _, given := range []tree{
		env("AWS_SECRET_ACCESS_KEY", "a"), env("AWS_SESSION_TOKEN", "a"), env("PGPASSWORD", int64(123456)), env("DD_KEY", "a"), env("db_pass", "a"),
		env("HTTPS_PROXY", "http://me:p/a#s@s@proxy:3128"), env("https_proxy", "me:pass@proxy.corp"), env("DSN", "https://a1b2@sentry.example/1"),
		env("A", "AKIAIOSFODNN7EXAMPLE"), env("A", "x9Tq2LmZ8vRw4KpB7nYc"), env("A", "0f8fad5b-d9cb-469f-a165-70867728950e"),
		env("HOOK_URL", "https://hooks.example/services/T0/x9Tq2LmZ8vRw4KpB7nYc"), env("HEADERS", "api-key=a"),
		{"envFrom": []any{tree{"name": "A_KEY", "value": "a"}}},
		{"livenessProbe": tree{"httpHeaders": []any{tree{"name": "Authorization", "value": "Bearer a"}}}},
		{"podAnnotations": tree{"example.com/apiKey": "a"}}, {"podAnnotations": tree{"checks": `{"password": "a"}`}},
		{"awsApiEndpoints": "ec2=https://proxy.example/?token=a"}, {"anything": key}, {"tokens": []any{"a"}},
	} {
		assert.True(t, prop.Has[prop.Secret](Mark(given)), "%v", given)
		assert.Equal(t, given, prop.Reveal(Mark(given)))
	}
}

func TestWhatOnlyRefersToOneIsNot(t *testing.T) {
	for _, given := range []tree{
		env("AWS_REGION", "us-east-1"), env("HTTPS_PROXY", "http://proxy:3128"), env("AWS_WEB_IDENTITY_TOKEN_FILE", "/var/run/token"),
		env("NO_PROXY", "10.0.0.0/8,0A1B2C3D4E5F60718293A4B5C6D7E8F9.gr7.us-east-1.eks.amazonaws.com"), env("USE_TOKEN", "true"), env("TOKEN", ""),
		env("AWS_ROLE_ARN", "arn:aws:iam::111122223333:role/eksctlProdAddonRole1A2B3C4D5E6F"), env("TOKEN", prop.Unknown{}),
		{"envSecretName": "aws"}, {"keepTLSSecret": true}, {"imagePullSecrets": []any{tree{"name": "registry"}}},
		{"envFrom": []any{tree{"name": "AWS_SECRET_ACCESS_KEY", "valueFrom": tree{"secretKeyRef": tree{"name": "aws", "key": "access_key"}}}}},
		{"tolerations": []any{tree{"key": "dedicated", "value": "system"}}}, {"affinity": tree{"topologyKey": "zone"}},
		{"podAnnotations": tree{"checksum/secret": "0a1b", "eks.amazonaws.com/token-expiration": "3600", "owner": "web@example.com"}},
		{"image": "controller:v3.7.1@sha256:0123456789abcdef"}, {"image": "localhost:5000/controller:v3.7.1@sha256:01234567"},
		{"applied": `{"automountServiceAccountToken":true,"secret":{"secretName":"tls"}}`},
	} {
		assert.Equal(t, given, Mark(given))
	}
}

func TestALiveObjectIsSearchedByNameAndByWhatTheInputsMark(t *testing.T) {
	pod := func(values ...any) tree {
		var list []any
		for pair := range slices.Chunk(values, 2) {
			list = append(list, tree{"name": pair[0], "value": pair[1]})
		}
		return tree{"containers": []any{tree{"env": list}}}
	}
	live := pod("REGION", "us-east-1", "OLD_TOKEN", "a", "ROTATED", "before")
	assert.Equal(t, []string{"OLD_TOKEN", "ROTATED"}, In(live, pod("NEW", prop.Secret{Value: "b"}, "ROTATED", prop.Secret{Value: "after"})))
}

func TestAMessageLosesItsCredentials(t *testing.T) {
	Learn(tree{"a": prop.Secret{Value: "hunter2\"x"}, "b": prop.Secret{Value: true}, "c": "plain", "d": prop.Secret{Value: "https://Private.example/a"}})
	repository, err := url.Parse("https://charts.example/hunter2 a/stable")
	require.NoError(t, err)
	LearnURL(repository)
	for message, want := range map[string]string{
		`is "hunter2\"x"`:                                       `is "[secret]"`,
		"set adopt: true, in plain text":                        "set adopt: true, in plain text",
		"lookup private.example: no host":                       "lookup [secret]: no host",
		"has " + key + "in it":                                  "has [secret]\nin it",
		strconv.Quote(key) + " is no region":                    `"[secret]\n" is no region`,
		`Get "https://me:hunter2@a.example/b?sig=hunter2": EOF`: `Get "https://[secret]@a.example/b": EOF`,
		"charts.example/hunter2%20a/b.tgz answered 404":         "charts.example/[secret] answered 404",
		"from https://charts.example/hunter2 a/stable: gone":    "from https://charts.example/[secret]: gone",
		"Bearer k8s-aws-v1.hunter2 was refused":                 "Bearer [secret] was refused",
		"see https://github.com/a/b, or did you mean region?":   "see https://github.com/a/b, or did you mean region?",
	} {
		assert.Equal(t, want, Hide(message))
	}
}

func TestHidingOneCredentialDoesNotDisguiseAnother(t *testing.T) {
	Learn([]any{prop.Secret{Value: key}, prop.Secret{Value: "AKIAIOSFODNN7EXAMPLE/and-its-key"}})
	// This key is not learnt, and shares its first and last lines with the one that is.
	assert.Equal(t, "[secret]\n", Hide(strings.Replace(key, "hunter2", "another", 1)))
	assert.Equal(t, "has [secret]", Hide("has AKIAIOSFODNN7EXAMPLE/and-its-key"))
}
