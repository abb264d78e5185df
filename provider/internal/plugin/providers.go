package plugin

import (
	"fmt"
	"maps"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// namedProvidersInput is the input in which the TypeScript SDK repeats a component's providers, as
// references by package. It is not in the schema: tools/codegen/providers.go adds it, and says why.
const namedProvidersInput = "namedProviders"

// restoreProviders takes that input out of the others, and gives the request the providers in it.
// They replace the engine's, since the engine fills the place of a lost provider with a parent's.
func restoreProviders(req *pulumirpc.ConstructRequest, inputs map[string]any) error {
	var named map[string]string
	if err := prop.ToJSON(inputs[namedProvidersInput], &named); err != nil {
		return fmt.Errorf("a transform has changed the input %s, which must stay as the SDK made it: %w", namedProvidersInput, err)
	}
	delete(inputs, namedProvidersInput)
	if req.Providers == nil {
		req.Providers = map[string]string{}
	}
	maps.Copy(req.Providers, named)
	return nil
}
