package lbc

import (
	"strings"
)

// Image is a container's image, without its digest.
type Image struct{ Repository, Tag string }

// ParseImage splits a reference and refuses none: a preview sees references that hold stand-ins,
// and only the kubelet decides which it can pull.
func ParseImage(reference string) Image {
	name := WithoutDigest(reference)
	// A colon before the last slash starts the registry's port.
	colon := strings.LastIndex(name, ":")
	if colon <= strings.LastIndex(name, "/") {
		return Image{Repository: name}
	}
	return Image{Repository: name[:colon], Tag: name[colon+1:]}
}

// WithoutDigest returns a reference or a tag without the "@sha256:..." that may end it.
func WithoutDigest(reference string) string {
	name, _, _ := strings.Cut(reference, "@")
	return name
}

// VersionOfImage returns the controller's version that an image's tag shows, or "" for a tag such as "v2.13" or "latest".
// The result is part of a stored format.
func VersionOfImage(image string) string {
	if v := ParseVersion(ParseImage(image).Tag); v.Semantic() {
		return v.String()
	}
	return ""
}
