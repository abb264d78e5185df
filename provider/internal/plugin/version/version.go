// Package version reports the plugin's version.
package version

import (
	"encoding/json"
	"strings"
	"sync"

	awslbc "github.com/pulumiawslbc/pulumi-awslbc"
)

// stamped is set by the linker in release builds.
var stamped string

// Get returns the stamped version. A build without one, such as `go install` makes, reports the
// schema's, which is the version that the SDKs in the same commit ask for.
var Get = sync.OnceValue(func() string {
	if stamped != "" {
		return strings.TrimPrefix(stamped, "v")
	}
	var schema struct{ Version string }
	if err := json.Unmarshal(awslbc.Schema, &schema); err != nil {
		panic("the embedded schema is not JSON: " + err.Error())
	}
	return schema.Version
})
