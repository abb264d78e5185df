package gate

import (
	"encoding/base64"
	"time"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

func deploymentRef(namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "apps/v1", Kind: manifest.KindDeployment, Namespace: namespace, Name: name}
}

func certificateRef(namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "cert-manager.io/v1", Kind: "Certificate", Namespace: namespace, Name: name}
}

func coreRef(kind, namespace, name string) manifest.Ref {
	return manifest.Ref{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
}

func terminating(o manifest.Object) bool { return o.Text("metadata", "deletionTimestamp") != "" }

// since returns the time since the timestamp at the path.
func since(o manifest.Object, path ...any) time.Duration {
	at, _ := time.Parse(time.RFC3339, o.Text(path...))
	return time.Since(at)
}

// decode reads a bytes field, which the API server has already checked.
func decode(field string) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(field)
	return decoded
}

func condition(o manifest.Object, kind string) manifest.Object {
	for _, c := range o.Items("status", "conditions") {
		if c.Text("type") == kind {
			return c
		}
	}
	return nil
}
