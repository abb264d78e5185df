package lbc

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Version is a controller's. The zero Version is not known, and counts as the newest.
type Version struct {
	number *semver.Version
	// text is how it was spelt, without a leading v or a digest.
	text string
}

// ParseVersion reads an image's tag or a chart's appVersion. What follows the number is a
// pre-release, a rebuild, a platform or a digest, all of which have that release's code.
func ParseVersion(tag string) Version {
	text := strings.TrimPrefix(WithoutDigest(tag), "v")
	digits := text
	if end := strings.IndexAny(text, "-+"); end >= 0 {
		digits = text[:end]
	}
	number, err := semver.NewVersion(digits)
	// A number with no dot is a build number, and not a version.
	if err != nil || !strings.Contains(digits, ".") {
		return Version{}
	}
	return Version{number, text}
}

// Known reports whether there is a version.
func (v Version) Known() bool { return v.number != nil }

// String returns the release alone, such as "3.8.0", or "" if that is not known.
func (v Version) String() string {
	if !v.Known() {
		return ""
	}
	return v.number.String()
}

// Spelling returns the release with its suffix, such as "3.8.0-build.1".
func (v Version) Spelling() string { return v.text }

// Before reports whether the controller is known to be older than a release.
func (v Version) Before(release string) bool {
	return v.Known() && v.number.LessThan(semver.MustParse(release))
}

// After reports whether the controller is known to be newer than a release.
func (v Version) After(release string) bool {
	return v.Known() && v.number.GreaterThan(semver.MustParse(release))
}

// OtherMinor reports whether two controllers are known to differ by more than a patch.
func (v Version) OtherMinor(other Version) bool {
	if !v.Known() || !other.Known() {
		return false
	}
	return v.number.Major() != other.number.Major() || v.number.Minor() != other.number.Minor()
}

// Semantic reports whether it was spelt as Semantic Versioning asks, which "2.13" is not.
func (v Version) Semantic() bool {
	_, err := semver.StrictNewVersion(v.text)
	return err == nil
}

// Listed reports whether it is exactly a release that the tables cover. Any other may be a newer
// controller, or a build of the user's own.
func (v Version) Listed() bool {
	return v.Known() && v.text == v.String() && !v.Before(Oldest) && !v.After(Newest)
}
