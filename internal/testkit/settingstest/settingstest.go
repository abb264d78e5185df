// Package settingstest gives tests the typed inputs.
package settingstest

type tree = map[string]any

// Every returns a valid value for each typed input.
func Every() map[string]any {
	return tree{
		"replicaCount": int64(3),
		"image":        tree{"repository": "localhost:5000/lbc", "tag": "v3.8.0@sha256:0123", "pullPolicy": "Always"},
		"resources":    tree{"requests": tree{"cpu": "100m"}, "limits": tree{"cpu": "1"}},
		"nodeSelector": tree{"kubernetes.io/os": "linux"},
		"tolerations":  []any{tree{"key": "a", "value": "b", "effect": "NoExecute", "tolerationSeconds": int64(5)}, tree{"operator": "Exists"}},
		"affinity": tree{"nodeAffinity": tree{"preferredDuringSchedulingIgnoredDuringExecution": []any{
			tree{"weight": int64(1), "preference": tree{"matchExpressions": []any{tree{"key": "a", "operator": "Exists"}}}},
		}}},
		"topologySpreadConstraints": []any{tree{"maxSkew": int64(1), "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}},
		"priorityClassName":         "high",
		"podDisruptionBudget":       tree{"maxUnavailable": "50%"},
		"serviceAccount":            tree{"create": true, "name": "lbc", "annotations": tree{"example.com/Owner": "web"}},
		"ingressClass":              "internal",
		"defaultTags":               tree{"Cost Centre": "a=b/c"},
		"defaultLoadBalancerScheme": "internet-facing",
		"defaultTargetType":         "ip",
		"featureGates":              tree{"EnableRGTAPI": false},
		"logLevel":                  "debug",
		"serviceMonitor": tree{
			"enabled": true, "namespace": "monitoring", "additionalLabels": tree{"release": "a"}, "interval": "1m30s", "scrapeTimeout": "500ms",
		},
	}
}
