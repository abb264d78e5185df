package risk

import (
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// stage is the controller at one moment of an update, with its defaults filled in.
type stage struct {
	settings map[string]string
	classes  map[string]resolvedClass
}

// resolvedClass is a class with its params in place of their name.
type resolvedClass struct {
	alb, isDefault, dangling bool
	params                   Params
}

// stagesOf returns what the controller sees in turn. The middle two matter because classes and
// params are applied before the pods roll, and pruned after: a setting that moves from the params to
// a flag is missing in between, for long enough to lose a load balancer.
func stagesOf(before Settings, pods Pods, after Settings) []stage {
	both := before.Swap(Settings{}, after)
	if pods != Serving {
		// No old pod is there to see the new classes.
		return []stage{stageOf(before, before), stageOf(after, both), stageOf(after, after)}
	}
	return []stage{stageOf(before, before), stageOf(before, both), stageOf(after, both), stageOf(after, after)}
}

func stageOf(pods, cluster Settings) stage {
	s := stage{settings: map[string]string{}, classes: map[string]resolvedClass{}}
	for _, r := range rules {
		s.settings[r.setting] = r.in(pods)
	}
	for name, class := range cluster.Classes {
		params, found := cluster.Params[class.Params]
		s.classes[name] = resolvedClass{class.ALB, class.Default, class.Params != "" && !found, params.readBy(lbc.ParseVersion(pods.Version))}
	}
	return s
}

// Digest is the same for all settings that treat load balancers alike, whatever their version.
func (s Settings) Digest() string {
	return manifest.Digest(stageOf(s, s).settings, s.Classes, s.Params)
}

func (s stage) on(setting string) bool { return s.settings[setting] == "true" }

func (s stage) watches(namespace string) bool {
	return s.settings[watchNamespace] == "" || s.settings[watchNamespace] == namespace
}

func (s stage) defaultClasses() (names []string) {
	for name, class := range s.classes {
		if class.isDefault && s.on(readsDefaultClass) {
			names = append(names, name)
		}
	}
	return names
}
