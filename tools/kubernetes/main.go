// Command pulumi-resource-kubernetes serves the upstream Kubernetes provider. The upstream main
// embeds a generated file that its Go module lacks, so this one reads the schema from disk.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

// version is the release that this plugin stands in for. go.mod pins a commit near 4.24.1, which
// tools/setup.sh changes to create objects as this release does.
const version = "4.34.2"

func main() {
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	schema, err := os.ReadFile(filepath.Join(filepath.Dir(self), "kubernetes-schema.json"))
	if err != nil {
		log.Fatal(err)
	}
	provider.Serve("kubernetes", version, schema, nil)
}
