package iam

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/gate"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// exclusiveType is how a stack from before 0.3.0 holds the role's attachments.
const exclusiveType = "aws:iam/rolePolicyAttachmentsExclusive:RolePolicyAttachmentsExclusive"

// attach links each policy to the role by itself, so that those which others attach are left alone.
// Attaching a policy that is attached already passes, and changes nothing.
func (r *registrar) attach(v variant, role *child, own []policy, others []text) {
	link := func(suffix string, arn pulumi.StringInput) {
		// Were the old one deleted last, replacing a link with its like would leave the policy detached.
		r.registerVariant(v, attachmentType, suffix, pulumi.Map{"role": role.Name, "policyArn": arn}, pulumi.DeleteBeforeReplace(true))
	}
	for _, p := range own {
		link(p.suffix+"-attachment", p.Arn)
	}
	// These are named for their ARNs. By index, removing one would detach another that stays.
	linked := map[string]bool{}
	for i, arn := range others {
		name := manifest.Digest(arn.V)
		if arn.Unknown {
			name = fmt.Sprint("unknown-", i)
		}
		if !linked[name] {
			linked[name] = true
			link("-attachment-"+name, output(arn))
		}
	}
	// Under protect Pulumi cannot drop the exclusive resource from a stack, so this takes its place.
	r.register(gate.NoteType, "-attachments", nil, pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(exclusiveType)}}))
}
