package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
)

const (
	// PodIdentityKey is the access key that the stand-in agent hands out.
	PodIdentityKey = "pod-identity"
	envAgent       = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
)

// PodIdentity stands in for the webhook by which EKS gives new pods a role, and for what it points them at.
// A pod gets the Pod Identity agent while there is an association, and otherwise its service account's IRSA role.
type PodIdentity struct {
	// Associated is whether the webhook has learnt of an association, which covers every pod.
	Associated atomic.Bool
	// NoAgent makes the agent drop each connection, as a node without the add-on does.
	NoAgent atomic.Bool

	agentEnv   []corev1.EnvVar
	token, sts string
	accounts   dynamic.NamespaceableResourceInterface
}

// StartPodIdentity registers the webhook. It ends with the cluster.
func (c *Cluster) StartPodIdentity(ctx context.Context) (*PodIdentity, error) {
	p := &PodIdentity{token: filepath.Join(c.state, "pod-identity-token"), accounts: c.Dynamic.Resource(serviceAccounts)}
	agent, err := serveLoopback(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if p.NoAgent.Load() {
			panic(http.ErrAbortHandler)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{
			"AccessKeyId": PodIdentityKey, "SecretAccessKey": "made-up", "Token": "made-up", "Expiration": time.Now().Add(time.Hour).UTC(),
		})
	}), &c.cleanups)
	if err != nil {
		return nil, err
	}
	if p.sts, err = serveLoopback(http.HandlerFunc(serveSTS), &c.cleanups); err != nil {
		return nil, err
	}
	if err := os.WriteFile(p.token, []byte("made-up"), 0o600); err != nil {
		return nil, err
	}
	p.agentEnv = []corev1.EnvVar{{Name: envAgent, Value: agent}, {Name: "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", Value: p.token}}

	return p, mutate(ctx, c, "pod-identity-webhook", "iam-for-pods.amazonaws.com", pods, p.admit, registrationv1.Create)
}

func (p *PodIdentity) admit(ctx context.Context, request *admissionv1.AdmissionRequest, pod *corev1.Pod) (spec any) {
	env, volume, audience := p.agentEnv, "eks-pod-identity-token", "pods.eks.amazonaws.com"
	if !p.Associated.Load() {
		env, volume, audience = p.irsaEnv(ctx, request.Namespace, pod), "aws-iam-token", "sts.amazonaws.com"
	}
	if env == nil {
		return nil
	}
	p.inject(&pod.Spec, env, volume, audience)
	return pod.Spec
}

// inject gives each container the variables of a role, those of the region and the token's volume.
// As the real webhook does, it leaves alone what a container already sets.
func (p *PodIdentity) inject(pod *corev1.PodSpec, role []corev1.EnvVar, volume, audience string) {
	token := &corev1.ServiceAccountTokenProjection{Audience: audience, ExpirationSeconds: new(int64(86400)), Path: filepath.Base(p.token)}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{
		Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{ServiceAccountToken: token}}},
	}})
	groups := [][]corev1.EnvVar{
		{{Name: "AWS_STS_REGIONAL_ENDPOINTS", Value: "regional"}},
		{{Name: "AWS_DEFAULT_REGION", Value: Region}, {Name: "AWS_REGION", Value: Region}},
		role,
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			container := &containers[i]
			isSet := func(wanted corev1.EnvVar) bool {
				return slices.ContainsFunc(container.Env, func(own corev1.EnvVar) bool { return own.Name == wanted.Name })
			}
			for _, group := range groups {
				if !slices.ContainsFunc(group, isSet) {
					container.Env = append(container.Env, group...)
				}
			}
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: filepath.Dir(p.token), ReadOnly: true})
		}
	}
}
