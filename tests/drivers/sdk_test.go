package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// extensions maps each example's folder to the extension of its programs in testdata.
var extensions = map[string]string{"go": ".go", "python": ".py", "typescript": ".js", "yaml": ".yaml"}

// A project runs one example's driver against the echo plugin, in a backend of its own.
type project struct {
	driver string
	env    []string
}

func newProject(t *testing.T, language string, env ...string) project {
	t.Helper()
	examples := os.Getenv("AWSLBC_TEST_EXAMPLES")
	require.NotEmpty(t, examples, "AWSLBC_TEST_EXAMPLES is not set; run `make test-sdks`")
	dir := t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(dir, pluginName)))
	return project{
		driver: filepath.Join(examples, language, "driver"),
		env: append(env,
			"PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"),
			"PULUMI_HOME="+filepath.Join(dir, "home"),
			"PULUMI_BACKEND_URL=file://"+dir,
			"PULUMI_CONFIG_PASSPHRASE=test",
			"PULUMI_SKIP_UPDATE_CHECK=true",
			"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
			"STUB_SCHEMA="+absolute(t, "../../schema.json")),
	}
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

func (p project) try(t *testing.T, operation string) (result, error) {
	var r result
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), p.driver, operation, "test")
	cmd.Env, cmd.Stderr = append(os.Environ(), p.env...), &log
	line, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("%w\n%s", err, &log)
	}
	err = json.Unmarshal(line, &r)
	return r, err
}

func (p project) run(t *testing.T, operation string) result {
	t.Helper()
	r, err := p.try(t, operation)
	require.NoError(t, err)
	return r
}

func forEachLanguage(t *testing.T, test func(t *testing.T, language string)) {
	t.Parallel()
	for language := range extensions {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			test(t, language)
		})
	}
}

func TestDriverReportsEachOperation(t *testing.T) {
	const config = `{"clusterName": "prod", "region": "us-east-1", "vpcId": "vpc-1"}`
	const sent = `{"clusterName": "prod", "region": "us-east-1", "vpcId": "vpc-1",
		"defaultTargetType": "ip", "podDisruptionBudget": {"maxUnavailable": 1}}`
	forEachLanguage(t, func(t *testing.T, language string) {
		p := newProject(t, language, "DRIVER_CONFIG="+config)
		up := p.run(t, "up")
		assert.Equal(t, map[string]int{"create": 2}, up.Changes)
		assert.JSONEq(t, sent, fmt.Sprint(up.Outputs["ingressClassName"]))
		assert.Equal(t, map[string]int{"same": 2}, p.run(t, "preview").Changes)
		assert.Equal(t, up.Outputs, p.run(t, "refresh").Outputs)
		assert.Equal(t, map[string]int{"delete": 2}, p.run(t, "destroy").Changes)
	})
}

func TestDriverFailsWhenTheProgramDoes(t *testing.T) {
	forEachLanguage(t, func(t *testing.T, language string) {
		_, err := newProject(t, language, `DRIVER_CONFIG={"region": "us-east-1", "vpcId": "vpc-1"}`).try(t, "preview")
		require.ErrorContains(t, err, "clusterName")
	})
}

// An empty object selects a feature, so an SDK that dropped one would install something else.
func TestEverySDKSendsTheSameInputs(t *testing.T) {
	want := map[string]string{
		"empty": `{"clusterName": "prod", "certificates": {"certManager": {}}, "iam": {"podIdentity": {}}}`,
		"full": `{
			"clusterName": "prod",
			"chart": {"version": "3.7.1"},
			"certificates": {"keyAlgorithm": "RSA", "caGeneration": 2},
			"iam": {"irsa": {"oidcProviderArn": "oidc", "policyArns": ["extra"], "tags": {"cost_center": "1"}}},
			"teardown": {"policy": "delete", "timeoutSeconds": 60},
			"values": {"env": {"snake_case": "kept"}, "enableShield": false, "dnsPolicy": null},
			"valueYamlFiles": [{
				"4dabf18193072939515e22adb298388d": "c44067f5952c0a294b673a41bacd8c17",
				"hash": "5ceb8ec303f29a2727986328a45f48919f523bec82b921af88dbb05ac09a0ecb",
				"text": "logLevel: debug"
			}]
		}`,
		"balancer":   `{"kind": "Ingress", "metadata": {"name": "web", "annotations": {"a.b/c_d": "e"}}, "allow": ["load-balancer-replacement"]}`,
		"kubeconfig": `{"clusterName": "prod", "roleArn": "role"}`,
		"policy":     `{"globalAccelerator": true}`,
	}
	forEachLanguage(t, func(t *testing.T, language string) {
		program := absolute(t, "testdata/inputs"+extensions[language])
		outputs := newProject(t, language, "DRIVER_PROGRAM="+program, "DRIVER_PROJECT=inputs").run(t, "up").Outputs
		for name, inputs := range want {
			// Pulumi's Go SDK, which YAML runs on too, drops a null in a map; the docs say so.
			if language == "go" || language == "yaml" {
				inputs = strings.Replace(inputs, `, "dnsPolicy": null`, "", 1)
			}
			assert.JSONEq(t, inputs, fmt.Sprint(outputs[name]), name)
		}
	})
}
