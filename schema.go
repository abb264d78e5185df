// Package awslbc holds the Pulumi package's schema. The plugin is in provider/ and the SDKs, which
// programs import, are in sdk/.
package awslbc

import _ "embed"

// Schema is the package's API.
//
//go:embed schema.json
var Schema []byte
