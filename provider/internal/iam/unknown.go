package iam

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// unknown stands for a string that has no value yet at preview.
const unknown = sig.UnknownStringValue

func known(values ...string) bool { return !slices.Contains(values, unknown) }

// output turns a string that may be unknown into one that Pulumi knows to be so.
func output(s string) pulumi.StringOutput {
	if known(s) {
		return pulumi.String(s).ToStringOutput()
	}
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
}
