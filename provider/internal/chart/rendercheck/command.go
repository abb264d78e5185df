package rendercheck

import (
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Invocation is how a Deployment runs the controller.
type Invocation struct {
	// Container keeps its marks.
	Container manifest.Object
	// Flags holds the known flags by name, without dashes.
	Flags map[string]prop.Value[string]
	lbc.Image
}

// Command reads a Deployment, rendered or live.
func Command(deployment manifest.Object) Invocation {
	var first Invocation
	for i, container := range deployment.Items("spec", "template", "spec", "containers") {
		in := invocation(container)
		if in.Flags[lbc.FlagClusterName].Set {
			return in
		}
		// At a preview the cluster's name may be unknown, but then the chart's container is the only one.
		if i == 0 {
			first = in
		}
	}
	return first
}

func invocation(container manifest.Object) Invocation {
	var all, public []string
	args, _ := container["args"].([]any)
	for _, leaf := range args {
		arg := prop.Leaf[string](leaf)
		all = append(all, arg.V)
		if arg.Secret {
			arg.V = ""
		}
		public = append(public, arg.V)
	}

	in := Invocation{Container: container, Flags: map[string]prop.Value[string]{}}
	in.Image = lbc.ParseImage(prop.Leaf[string](container["image"]).V)
	// A flag is secret if it reads otherwise without the secret arguments.
	shown := lbc.ParseArgs(public).Flags
	for name, text := range lbc.ParseArgs(all).Flags {
		flag := prop.Of(text)
		shownText, isShown := shown[name]
		flag.Secret = !isShown || shownText != text
		in.Flags[name] = flag
	}
	return in
}

// ValueBehind returns the path of the chart value that sets a flag, or nil if there is none.
func ValueBehind(name string) (path prop.Path) {
	flag, known := lbc.FlagNamed(name)
	if !known {
		return nil
	}
	for step := range strings.SplitSeq(flag.Value, ".") {
		path = append(path, step)
	}
	return path
}
