package upstream

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/iam"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// sdkFile returns a file of pulumi-aws's Go SDK. It is read as text because compiling that SDK
// takes many minutes.
func sdkFile(t *testing.T, name string) string {
	dir := os.Getenv("AWSLBC_TEST_PULUMI_AWS")
	require.NotEmpty(t, dir, "set AWSLBC_TEST_PULUMI_AWS to the folder of pulumi-aws's Go SDK, as `make test-unit` does")
	text, err := os.ReadFile(filepath.Join(dir, "go", "aws", name+".go"))
	require.NoError(t, err)
	return string(text)
}

// sdkSource returns the file that defines a token.
func sdkSource(t *testing.T, token string) string {
	text := sdkFile(t, strings.TrimPrefix(strings.Split(token, ":")[1], "index/"))
	require.Contains(t, text, `"`+token+`"`)
	return text
}

// sdkFields returns the Go type of each property of a struct.
func sdkFields(t *testing.T, source, name string) map[string]string {
	body := regexp.MustCompile(`(?ms)^type ` + name + ` struct \{$.*?^\}`).FindString(source)
	require.NotEmpty(t, body, name)
	fields := map[string]string{}
	for _, match := range regexp.MustCompile("(\\S+) +`pulumi:\"(\\w+)\"`").FindAllStringSubmatch(body, -1) {
		fields[match[2]] = match[1]
	}
	return fields
}

func goTypes(value resource.PropertyValue) []string {
	switch {
	case value.IsBool():
		return []string{"*bool"}
	case value.IsArray():
		return []string{"[]string"}
	case value.IsObject():
		return []string{"map[string]string"}
	}
	// A policy document is a string or an object.
	return []string{"string", "*string", "interface{}"}
}

func TestTokensAndPropertiesAreThoseOfPulumiAWS(t *testing.T) {
	type text = prop.Value[string]
	role := iam.Role{
		PermissionsBoundary: prop.Of("arn:aws:iam::aws:policy/A"),
		Tags:                prop.Of(map[string]text{"team": prop.Of("net")}),
		PolicyArns:          []text{prop.Of("arn:aws:iam::111122223333:policy/team/B")},
		Path:                prop.Of("/eks/"),
	}
	subject := iam.Subject{ClusterName: prop.Of("prod"), Namespace: prop.Of("kube-system"), ServiceAccount: prop.Of("lbc")}
	var e *awsEngine
	for _, role.Name = range []text{prop.Of(""), prop.Of("chosen")} {
		e = registerRole(t, "aws", "needs/prefix", iam.Args{PodIdentity: &role}, subject)
		require.Len(t, e.children, 5)
		for _, child := range e.children {
			source := sdkSource(t, child.TypeToken)
			fields := sdkFields(t, source, filepath.Base(strings.Split(child.TypeToken, ":")[1])+"Args")
			for key, value := range child.Inputs {
				assert.Contains(t, goTypes(value), fields[string(key)], "%s %s", child.TypeToken, key)
			}
			for key, goType := range fields {
				if goType == "string" || goType == "interface{}" {
					assert.Contains(t, child.Inputs, resource.PropertyKey(key), "required by %s", child.TypeToken)
				}
			}
		}
	}
	for _, name := range []string{"Role", "Policy"} {
		assert.Subset(t, sdkFields(t, sdkSource(t, e.token(t, name)), name),
			map[string]string{"arn": "pulumi.StringOutput", "name": "pulumi.StringOutput"})
	}
	assert.Equal(t, "string", sdkFields(t, sdkSource(t, e.token(t, "getPartition")), "GetPartitionResult")["partition"])

	assert.Equal(t, "string", sdkFields(t, sdkSource(t, e.token(t, "getRegion")), "GetRegionResult")["name"])
	assert.NotContains(t, sdkFields(t, sdkSource(t, e.token(t, "getRegion")), "GetRegionResult"), "region", "which tells version 7 from this one")

	cluster, types := sdkSource(t, e.token(t, "getCluster")), sdkFile(t, "eks/pulumiTypes")
	assert.Equal(t, "string", sdkFields(t, cluster, "LookupClusterArgs")["name"])
	assert.Subset(t, sdkFields(t, cluster, "LookupClusterResult"),
		map[string]string{"arn": "string", "vpcConfig": "GetClusterVpcConfig", "identities": "[]GetClusterIdentity"})
	assert.Subset(t, sdkFields(t, cluster, "LookupClusterResult"),
		map[string]string{"endpoint": "string", "certificateAuthorities": "[]GetClusterCertificateAuthority"})
	assert.Equal(t, "string", sdkFields(t, types, "GetClusterCertificateAuthority")["data"])
	assert.Equal(t, "string", sdkFields(t, types, "GetClusterVpcConfig")["vpcId"])
	assert.Equal(t, "[]GetClusterIdentityOidc", sdkFields(t, types, "GetClusterIdentity")["oidcs"])
	assert.Equal(t, "string", sdkFields(t, types, "GetClusterIdentityOidc")["issuer"])
}
