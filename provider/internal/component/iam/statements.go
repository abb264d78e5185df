package iam

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// statements are the user's, in IAM's own grammar. Each is a prop tree.
type statements = prop.Value[[]any]

// revealed returns the statements with the marks of all their parts.
func revealed(s statements) statements {
	s.Unknown, s.Secret = s.Unknown || prop.Has[prop.Unknown](s.V), prop.Has[prop.Secret](s.V)
	s.V = prop.Reveal(s.V).([]any)
	return s
}

// checkStatements checks the form that IAM asks for. target is "Resource" for permissions and
// "Principal" for trust.
func checkStatements(problems *problem.List, path string, all []any, target string) {
	keys := []string{"Sid", "Effect", "Action", "NotAction", target, "Not" + target, "Condition"}
	for i, item := range all {
		path := fmt.Sprintf("%s[%d]", path, i)
		s, isObject := item.(map[string]any)
		if !isObject {
			if item != (prop.Unknown{}) {
				problems.Add(path, "is %s; pass an object with Effect, Action and %s", prop.Describe(item), target)
			}
			continue
		}
		if stray := slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(key string) bool { return slices.Contains(keys, key) }); len(stray) > 0 {
			problems.Add(path, "has %s; pass one statement as IAM's JSON spells it, with keys from %s",
				strings.Join(stray, ", "), strings.Join(keys, ", "))
			continue
		}
		if effect := prop.Leaf[string](s["Effect"]); !effect.Unknown && effect.V != "Allow" && effect.V != "Deny" {
			problems.Add(path+".Effect", `must be "Allow" or "Deny"`)
		}
		for _, key := range []string{"Action", target} {
			if (s[key] == nil) == (s["Not"+key] == nil) {
				problems.Add(path, "needs exactly one of %s and Not%[1]s", key)
			}
		}
	}
}

func checkPolicy(policy string) string {
	var parsed struct{ Statement any }
	switch err := json.Unmarshal([]byte(policy), &parsed); {
	case strings.HasPrefix(policy, "arn:"):
		return "is an ARN; pass the policy's JSON text, or list the ARN in policyArns to attach it as well"
	case err != nil || parsed.Statement == nil:
		return `is not a policy; pass JSON text of the form {"Version": "2012-10-17", "Statement": [...]}`
	}
	if size := len([]rune(strings.Join(strings.Fields(policy), ""))); size > maxManagedPolicy {
		return fmt.Sprintf("has %d characters and a managed policy holds %d; move some statements to a policy in policyArns", size, maxManagedPolicy)
	}
	return ""
}
