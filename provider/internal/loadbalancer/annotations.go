package loadbalancer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// unreadAnnotation returns a warning if the controller passes over an annotation that is meant for it, or "".
func unreadAnnotation(kind, key string) string {
	if !isSetting(key) || lbc.Reads(kind, key) || key == lbc.AnnotationIngressClass {
		return ""
	}
	return fmt.Sprintf("%s: controller %s does not read this on %s objects, so it has no effect; %s",
		prop.Path{"metadata", "annotations", key}, lbc.Newest, kind, rightKey(kind, key))
}

// rightKey says what to write in place of an annotation. It compares what follows the prefixes, which would make all keys alike.
func rightKey(kind, key string) string {
	if kind == kindGateway {
		return "set it in a LoadBalancerConfiguration or a TargetGroupConfiguration"
	}
	short := func(key string) string {
		return strings.TrimPrefix(key[strings.Index(key, "/")+1:], "aws-load-balancer-")
	}
	// A Service reads both families, and a slip is likelier to stay in its own.
	keys := lbc.AnnotationsOf(kind)
	if kind == kindService {
		keys = slices.DeleteFunc(keys, func(known string) bool { return strings.HasPrefix(known, "alb.") != strings.HasPrefix(key, "alb.") })
	}
	byShort := map[string]string{}
	for _, known := range keys {
		byShort[short(known)] = known
	}
	name, suffix := short(key), ""
	if family, rest, dotted := strings.Cut(name, "."); dotted && family != "group" {
		name, suffix = family+".", rest
	}
	nearest, _ := valuecheck.NearestName(name, slices.Sorted(maps.Keys(byShort)))
	if nearest == "" {
		return "remove it"
	}
	if !strings.HasSuffix(nearest, ".") {
		suffix = ""
	}
	return "did you mean " + byShort[nearest] + suffix + "?"
}
