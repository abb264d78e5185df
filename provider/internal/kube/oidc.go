package kube

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	// This registers the one `auth-provider` that client-go still has.
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// tokenStore returns where an auth provider saves the tokens that it renews. An issuer may accept a
// refresh token only once, so a kubeconfig that is a file must get the new one. Left to itself,
// client-go would write them to the ambient kubeconfig, over any user of the same name.
func (t Target) tokenStore(config *api.Config, isFile bool) rest.AuthProviderConfigPersister {
	context := config.Contexts[t.contextName(config)]
	if !isFile || context == nil {
		return memoryOnly{}
	}
	return clientcmd.PersisterForUser(&clientcmd.ClientConfigLoadingRules{ExplicitPath: t.path()}, context.AuthInfo)
}

// memoryOnly leaves renewed tokens with the auth provider, which keeps them for the rest of the process.
type memoryOnly struct{}

func (memoryOnly) Persist(map[string]string) error { return nil }

// hideTokens keeps an auth provider's credentials out of messages, which may quote the issuer's reply.
func hideTokens(config *rest.Config) {
	if provider := config.AuthProvider; provider != nil {
		credential.Learn(prop.Conceal([]any{provider.Config["id-token"], provider.Config["refresh-token"], provider.Config["client-secret"]}))
	}
}
