package settings

import (
	"reflect"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Setting is an input that stands for a chart value.
type Setting struct {
	// Input and Chart are dotted paths.
	Input, Chart string
	// Value is a prop tree, or nil if the input was left out.
	Value any
}

// table says which chart value each input sets.
func (a Args) table() []Setting {
	image := a.Image
	image.V.Regional = prop.Value[bool]{}
	return []Setting{
		{"replicaCount", "replicaCount", treeOf(a.ReplicaCount)},
		{"image", "image", treeOf(image)},
		{"resources", "resources", treeOf(a.Resources)},
		{"nodeSelector", "nodeSelector", treeOf(a.NodeSelector)},
		{"tolerations", "tolerations", treeOf(a.Tolerations)},
		{"affinity", "affinity", treeOf(a.Affinity)},
		{"topologySpreadConstraints", "topologySpreadConstraints", treeOf(a.TopologySpreadConstraints)},
		{"priorityClassName", "priorityClassName", treeOf(a.PriorityClassName)},
		{"podDisruptionBudget", "podDisruptionBudget", treeOf(a.PodDisruptionBudget)},
		{"serviceAccount", "serviceAccount", treeOf(a.ServiceAccount)},
		{"ingressClass", "ingressClass", treeOf(a.IngressClass)},
		{"defaultTags", "defaultTags", treeOf(a.DefaultTags)},
		{"defaultLoadBalancerScheme", "defaultLoadBalancerScheme", treeOf(a.DefaultLoadBalancerScheme)},
		{"defaultTargetType", "defaultTargetType", treeOf(a.DefaultTargetType)},
		{"featureGates", "controllerConfig.featureGates", treeOf(a.FeatureGates)},
		{"logLevel", "logLevel", treeOf(a.LogLevel)},
		{"serviceMonitor", "serviceMonitor", treeOf(a.ServiceMonitor)},
	}
}

func split(dotted string) (path prop.Path) {
	for step := range strings.SplitSeq(dotted, ".") {
		path = append(path, step)
	}
	return path
}

// treeOf undoes prop.Decode. What was left out stays out, since a null would remove the chart's default.
func treeOf(input any) any {
	v := reflect.ValueOf(input)
	if _, marked := input.(prop.Marked); marked {
		return prop.Value[any]{V: treeOf(v.FieldByName("V").Interface()), Marks: v.FieldByName("Marks").Interface().(prop.Marks)}.Tree()
	}
	fields := map[string]any{}
	put := func(name string, field reflect.Value) {
		if tree := treeOf(field.Interface()); tree != nil {
			fields[name] = tree
		}
	}
	switch input.(type) {
	case prop.Secret, prop.Unknown:
		return input
	}
	switch v.Kind() {
	case reflect.Struct:
		for name, field := range prop.Fields(v.Type()) {
			put(name, v.FieldByIndex(field.Index))
		}
	case reflect.Map:
		for key, item := range v.Seq2() {
			put(key.String(), item)
		}
	case reflect.Slice:
		items := []any{}
		for _, item := range v.Seq2() {
			if tree := treeOf(item.Interface()); tree != nil {
				items = append(items, tree)
			}
		}
		return items
	default:
		return input
	}
	return fields
}
