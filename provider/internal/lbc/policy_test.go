package lbc

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func actionsOf(p Policy) (actions []string) {
	for _, grant := range p.Base() {
		actions = append(actions, grant.Allow...)
	}
	return actions
}

func TestTheNewestPolicyHasEveryDatedAction(t *testing.T) {
	actions := actionsOf(Policy{Controller: ParseVersion(Newest), Partition: "aws", Scope: ScopeFull})
	for action := range addedIn {
		assert.Contains(t, actions, action)
	}
}

func TestOnlyAScopeThatMakesTargetGroupsMayMakeTheirQUICKey(t *testing.T) {
	for _, partition := range Partitions {
		for _, scope := range Scopes {
			actions := actionsOf(Policy{Controller: ParseVersion("3.8.0"), Partition: partition, Scope: scope, Cluster: "prod"})
			want := slices.Contains(actions, elb+"CreateTargetGroup") && !strings.HasPrefix(partition, "aws-iso")
			assert.Equal(t, want, slices.Contains(actions, createSecret), "%s in %s", scope, partition)
		}
	}
}

func TestAStatementWithNoActionLeftIsLeftOut(t *testing.T) {
	before := Policy{Controller: ParseVersion("3.7.1"), Partition: "aws", Scope: ScopeFull}
	after := Policy{Controller: ParseVersion("3.8.0"), Partition: "aws", Scope: ScopeFull}
	assert.Len(t, before.Base(), len(after.Base())-1)
}

func TestAScopeThatMayAttachAWebACLMayFindItByName(t *testing.T) {
	for _, scope := range Scopes {
		actions := actionsOf(Policy{Controller: ParseVersion(Newest), Partition: "aws", Scope: scope, Cluster: "prod"})
		assert.Equal(t, slices.Contains(actions, "wafv2:AssociateWebACL"), slices.Contains(actions, "wafv2:ListWebACLs"), scope)
	}
}
