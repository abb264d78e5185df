package lbc

import "regexp"

// These match the controller's errors from calls to AWS. Controllers before 2.9 use the first AWS SDK
// for Go, which words its errors differently, so most patterns have two texts.
var (
	// Busy matches throttling, and a fault of AWS itself.
	Busy = regexp.MustCompile(`(?i:status ?code: (429|5\d\d))|Throttling|RequestLimitExceeded|ServiceUnavailable|InternalFailure|` +
		`IDPCommunicationError|retry quota exceeded`)
	// NoConnection matches a call that got no answer.
	NoConnection = regexp.MustCompile(`request send failed|send request failed|dial tcp|deadline exceeded|context canceled`)
	// NoCredentials matches a call that could not be signed.
	NoCredentials = regexp.MustCompile(`no EC2 IMDS role found|NoCredentialProviders|EC2RoleRequestError`)

	anyCall = regexp.MustCompile(`operation error |status code: |RequestError`)
)

// FailedCall reports whether an error of the controller's is that of a call to AWS, and if so whether the failure is likely to be temporary.
func FailedCall(errorText string) (failed, transient bool) {
	if NoCredentials.MatchString(errorText) {
		return true, false
	}
	failed = anyCall.MatchString(errorText)
	return failed, failed && (Busy.MatchString(errorText) || NoConnection.MatchString(errorText))
}
