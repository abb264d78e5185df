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

// Material checks the user's certificate. What a preview does not know is checked at `up`, still
// before anything changes.
func (a ProvidedArgs) Material(dnsName prop.Value[string], now time.Time) (material *Material, warnings, problems problem.List) {
	all := prop.Derive(func() (checked Checked) {
		checked, problems = Provided{CACert: a.CACert.V, Cert: a.Cert.V, Key: a.Key.V}.Check(dnsName.V, now)
		return checked
	}, a.CACert, a.Cert, a.Key)
	if len(problems) > 0 {
		return nil, nil, problems
	}

	checked := all.V
	end := checked.NotAfter.UTC().Format(time.RFC3339)
	ending := all.Known() && checked.NotAfter.Sub(now) < min(longestWarning, checked.NotAfter.Sub(checked.NotBefore)/3)
	if ending {
		warnings.Add("certificates.provided", "expires at %s, and the cluster will then refuse Ingresses and "+
			"LoadBalancer Services; pass a new certificate before that", end)
	}
	output := func(text string, secret bool) pulumi.StringOutput {
		return prop.String(prop.Value[string]{V: text, Marks: prop.Marks{Unknown: all.Unknown, Secret: secret}})
	}
	secret := a.CACert.Secret || a.Cert.Secret
	return &Material{
		CA: output(checked.CACert, secret), Cert: output(checked.Cert, secret), Key: output(checked.Key, true), ExpiresAt: output(end, false),
		Ending: ending,
	}, warnings, nil
}
