package lbc

import (
	"strconv"
	"strings"
)

// DeletionProtection is the attribute of a load balancer that keeps the controller from releasing its object.
const DeletionProtection = "deletion_protection.enabled"

// attributeAnnotations hold the attributes of an object's load balancer, by the object's kind.
var attributeAnnotations = map[string]string{
	"Ingress": albPrefix + "load-balancer-attributes",
	"Service": nlbPrefix + "attributes",
}

// ProtectingAnnotation names the annotation that switches DeletionProtection on, or returns "".
func ProtectingAnnotation(kind string, annotations map[string]string) string {
	name := attributeAnnotations[kind]
	for pair := range strings.SplitSeq(annotations[name], ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if Protects(key, value) {
			return name
		}
	}
	return ""
}

// Protects reports whether an attribute switches DeletionProtection on.
func Protects(key, value string) bool {
	on, _ := strconv.ParseBool(value)
	return key == DeletionProtection && on
}
