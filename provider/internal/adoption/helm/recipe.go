package helm

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/credential"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Recipe is the chart and the values with which Helm would make the same install. It holds no secret, and its JSON form is a stored format.
type Recipe struct {
	// Chart is the part of a command line that names the chart.
	Chart string `json:"chart"`
	// Values is JSON. LeftOut has the keys, in the syntax of --set, of the secret values that Values lacks.
	Values  string   `json:"values"`
	LeftOut []string `json:"leftOut,omitempty"`
}

// NewRecipe takes the chart's values as a prop tree.
func NewRecipe(chart string, given map[string]any) Recipe {
	public, leftOut := credential.Without(given)
	// A tree with no secrets or unknowns can always be encoded.
	encoded, _ := json.Marshal(public)
	recipe := Recipe{Chart: chart, Values: string(encoded)}
	for _, path := range leftOut {
		recipe.LeftOut = append(recipe.LeftOut, setKey(path))
	}
	return recipe
}

// Command returns the shell command with which Helm 3 or 4 takes the install over, and what to do
// before it. accountRole is the role on the chart's own service account, if it has one.
func (r Recipe) Command(in manifest.Names, accountRole string) string {
	command := fmt.Sprintf("printf %%s %s | helm upgrade --install %s %s --namespace %s --values - --set keepTLSSecret=true",
		problem.ShellQuote(r.Values), in.ReleaseName, r.Chart, in.Namespace)
	if accountRole != "" {
		key := setKey(prop.Path{"serviceAccount", "annotations", manifest.AnnotationRole})
		command += " --set-string " + problem.ShellQuote(key+"="+strings.ReplaceAll(accountRole, ",", `\,`))
	}
	// Each secret is read from a file, so that a forgotten secret fails the command and is not silently dropped.
	for i, key := range r.LeftOut {
		command += " --set-file " + problem.ShellQuote(fmt.Sprintf("%s=value-%d.txt", key, i+1))
	}
	if len(r.LeftOut) > 0 {
		return "  " + command + "\nSecret values are not shown. First put each in the file that --set-file names, with no final line break."
	}
	return "  " + command
}

// keySyntax matches what Helm's --set reads as syntax in a key.
var keySyntax = regexp.MustCompile(`[.,=\[\\]`)

func setKey(path prop.Path) string {
	key := ""
	for _, step := range path {
		if name, isKey := step.(string); isKey {
			key += "." + keySyntax.ReplaceAllString(name, `\$0`)
		} else {
			key += fmt.Sprintf("[%d]", step)
		}
	}
	return strings.TrimPrefix(key, ".")
}
