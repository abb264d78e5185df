package certs

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// longestWarning is how long before its end a provided certificate gets a warning. A short-lived
// one gets it for the last third of its life.
const longestWarning = 30 * 24 * time.Hour

// Supplied checks the certificates.provided input, a prop tree, and returns it as Material. What a
// preview does not know is checked at `up`, still before anything changes.
func Supplied(input, dnsName any, now time.Time) (material *Material, warnings, problems problem.List) {
	if prop.Has[prop.Unknown](input) {
		unknown := prop.String(prop.Unknown{})
		return &Material{CA: unknown, Cert: unknown, Key: unknown, ExpiresAt: unknown}, nil, nil
	}
	text := func(v any) string {
		s, _ := prop.Reveal(v).(string)
		return s
	}
	given := Provided{CACert: text(prop.At(input, "caCert")), Cert: text(prop.At(input, "cert")), Key: text(prop.At(input, "key"))}
	checked, problems := given.Check(text(dnsName), now)
	if len(problems) > 0 {
		return nil, nil, problems
	}

	end := checked.NotAfter.UTC().Format(time.RFC3339)
	if checked.NotAfter.Sub(now) < min(longestWarning, checked.NotAfter.Sub(checked.NotBefore)/3) {
		warnings.Add("certificates.provided", "expires at %s, and the cluster will then refuse Ingresses and "+
			"LoadBalancer Services; pass a new certificate before that", end)
	}
	public := func(pem string) pulumi.StringOutput {
		if prop.Has[prop.Secret]([]any{prop.At(input, "caCert"), prop.At(input, "cert")}) {
			return prop.String(prop.Secret{Value: pem})
		}
		return prop.String(pem)
	}
	return &Material{
		CA:        public(checked.CACert),
		Cert:      public(checked.Cert),
		Key:       prop.String(prop.Secret{Value: checked.Key}),
		ExpiresAt: prop.String(end),
	}, warnings, nil
}
