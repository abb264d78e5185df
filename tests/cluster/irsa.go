package cluster

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const envWebIdentity = "AWS_WEB_IDENTITY_TOKEN_FILE"

// IRSAKey returns the access key that the stand-in STS hands out for a role.
func IRSAKey(roleARN string) string { return "irsa-" + path.Base(roleARN) }

// serveSTS lets any token assume any role.
func serveSTS(w http.ResponseWriter, r *http.Request) {
	_, _ = fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
		<AccessKeyId>%s</AccessKeyId><SecretAccessKey>made-up</SecretAccessKey><SessionToken>made-up</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
		IRSAKey(r.FormValue("RoleArn")), time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

// irsaEnv returns the variables for the role in the annotation of a pod's service account, if it has one.
func (p *PodIdentity) irsaEnv(ctx context.Context, namespace string, pod *corev1.Pod) []corev1.EnvVar {
	account, err := p.accounts.Namespace(namespace).Get(ctx, pod.Spec.ServiceAccountName, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	role := account.GetAnnotations()["eks.amazonaws.com/role-arn"]
	if role == "" {
		return nil
	}
	return []corev1.EnvVar{{Name: "AWS_ROLE_ARN", Value: role}, {Name: envWebIdentity, Value: p.token}, {Name: "AWS_ENDPOINT_URL_STS", Value: p.sts}}
}
