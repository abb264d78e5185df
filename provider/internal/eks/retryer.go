package eks

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsretry "github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/retry"
)

// retryer puts the project's policy in place of the SDK's own. A loop around the SDK would be a
// second layer, or would miss the calls that the SDK makes by itself to get credentials.
type retryer struct {
	aws.NopRetryer
	log func(string)
}

func (r retryer) MaxAttempts() int { return retry.Default.Attempts }

func (r retryer) IsErrorRetryable(err error) bool {
	// STS reports throttling as a 400, so the status alone does not tell.
	throttled := awsretry.ThrottleErrorCode{Codes: awsretry.DefaultThrottleErrorCodes}.IsErrorThrottle(err)
	return throttled.Bool() || retry.Transient(err)
}

func (r retryer) RetryDelay(failures int, err error) (time.Duration, error) {
	return retry.Default.Announce(r.log, "a call to AWS", failures, cause(err)), nil
}
