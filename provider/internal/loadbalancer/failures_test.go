package loadbalancer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAFailureThatCannotPassEndsTheWait(t *testing.T) {
	const call, untilTheTimeout = "operation error Elastic Load Balancing v2: CreateListener, https response error StatusCode: 400, api error ", time.Duration(0)
	for _, c := range []struct {
		failure string
		earlier bool
		want    time.Duration
	}{
		{"unknown IPAddressType: wrong", false, mistakeTimeout},
		{"TargetGroup port is empty", true, mistakeTimeout},
		{call + "ValidationError: the port must be between 1 and 65535", false, mistakeTimeout},
		{call + "Throttling: Rate exceeded", false, untilTheTimeout},
		{call + "CertificateNotFound: not found", false, untilTheTimeout},
		{call + "AccessDenied: not authorized", false, untilTheTimeout},
		{"WAFUnavailableEntityException: not yet\n\tstatus code: 400", false, untilTheTimeout},
		{`failed calling webhook "mtargetgroupbinding.elbv2.k8s.aws"`, false, untilTheTimeout},
		{"no certificate found for host: shop.example.com", false, certificateTimeout},
		{"no certificate found for host: shop.example.com", true, untilTheTimeout},
		{"unable to resolve at least one subnet", false, mistakeTimeout},
		{"unable to resolve at least one subnet", true, untilTheTimeout},
	} {
		timeout, limited := timeoutFor(c.failure, c.earlier)
		if !limited {
			timeout = untilTheTimeout
		}
		assert.Equal(t, c.want, timeout, c.failure)
	}
}

func TestAFailureIsQuotedWithoutTheHeadersOfItsRequest(t *testing.T) {
	w := watch{subject: kinds[kindIngress], object: &object{}}
	text := w.explain(w.subject, "SignatureDoesNotMatch: check the key. The Canonical String was x-amz-security-token:abc")
	assert.Contains(t, text, "check the key")
	assert.NotContains(t, text, "abc")
}
