package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

const account = "123456789012"

// properties are plain values. An unknown is the string that stands for one on the wire.
type properties = map[string]any

// kind is one resource type.
type kind struct {
	required, optional []string
	// replaces lists the inputs that cannot change in place.
	replaces []string
	// maxName is zero for a type that has no name.
	maxName int
	// identify returns the ID of a new resource and the outputs that AWS chooses.
	identify func(partition string, inputs properties) (string, properties)
}

var kinds = map[string]kind{
	"aws:iam/role:Role": {
		required: []string{"assumeRolePolicy"},
		optional: []string{"name", "namePrefix", "path", "permissionsBoundary", "forceDetachPolicies", "tags"},
		replaces: []string{"name", "namePrefix", "path"},
		maxName:  64,
		identify: func(partition string, inputs properties) (string, properties) {
			name := physicalName(inputs)
			return name, properties{"name": name, "arn": fmt.Sprintf("arn:%s:iam::%s:role%s%s", partition, account, pathOf(inputs), name)}
		},
	},
	"aws:iam/policy:Policy": {
		required: []string{"policy"},
		optional: []string{"name", "namePrefix", "path", "tags"},
		replaces: []string{"name", "namePrefix", "path"},
		maxName:  128,
		identify: func(partition string, inputs properties) (string, properties) {
			name := physicalName(inputs)
			arn := fmt.Sprintf("arn:%s:iam::%s:policy%s%s", partition, account, pathOf(inputs), name)
			return arn, properties{"name": name, "arn": arn}
		},
	},
	"aws:iam/rolePolicyAttachment:RolePolicyAttachment": {
		required: []string{"role", "policyArn"},
		replaces: []string{"role", "policyArn"},
		identify: func(_ string, inputs properties) (string, properties) {
			return fmt.Sprint(inputs["role"], "/", inputs["policyArn"]), properties{}
		},
	},
	"aws:eks/podIdentityAssociation:PodIdentityAssociation": {
		required: []string{"clusterName", "namespace", "serviceAccount", "roleArn"},
		optional: []string{"tags", "region"},
		replaces: []string{"clusterName", "namespace", "serviceAccount", "region"},
		identify: func(_ string, _ properties) (string, properties) {
			id := "a-" + random(17)
			return id, properties{"associationId": id}
		},
	},
}

func kindOf(urn string) (kind, error) {
	token := resource.URN(urn).Type()
	k, ok := kinds[string(token)]
	if !ok {
		return k, fmt.Errorf("the stand-in AWS provider does not serve %s", token)
	}
	return k, nil
}

// autoName names a resource as Pulumi's providers do: once, and again only for a replacement,
// whose Check has no old inputs.
func (k kind) autoName(urn string, olds, news properties) {
	if k.maxName == 0 || news["name"] != nil || news["namePrefix"] != nil {
		return
	}
	prefix := resource.URN(urn).Name() + "-"
	if old, _ := olds["name"].(string); strings.HasPrefix(old, prefix) {
		news["name"] = old
	} else {
		news["name"] = prefix + random(7)
	}
}

// faults maps each wrong input to the reason.
func (k kind) faults(inputs properties) map[string]string {
	faults := map[string]string{}
	for _, key := range k.required {
		if inputs[key] == nil {
			faults[key] = "is required"
		}
	}
	for key := range inputs {
		if !slices.Contains(k.required, key) && !slices.Contains(k.optional, key) {
			faults[key] = "is not an input that the stand-in knows"
		}
	}
	if k.maxName > 0 && inputs["name"] != sig.UnknownStringValue && len(physicalName(inputs)) > k.maxName {
		faults["name"] = fmt.Sprintf("is longer than %d characters", k.maxName)
	}
	return faults
}

func physicalName(inputs properties) string {
	if prefix, ok := inputs["namePrefix"].(string); ok {
		return prefix + random(26)
	}
	return fmt.Sprint(inputs["name"])
}

func pathOf(inputs properties) string {
	path, _ := inputs["path"].(string)
	return cmp.Or(path, "/")
}

// namedByUser tells a name that the program chose from one that autoName did.
func namedByUser(urn string, inputs properties) bool {
	name, ok := inputs["name"].(string)
	return ok && !strings.HasPrefix(name, resource.URN(urn).Name()+"-")
}

func random(length int) string { return strings.ToLower(rand.Text()[:length]) }
