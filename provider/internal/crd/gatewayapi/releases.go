package gatewayapi

import (
	"fmt"
	"slices"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

const (
	group = lbc.GatewayGroup

	standard     = lbc.StandardChannel
	experimental = lbc.ExperimentalChannel
)

// digests has, by channel and release, the SHA-256 of the release's files after join. They are the files at the git
// tag, which anyone can check. The release's install.yaml is not used, because it is an upload that can be changed.
var digests = map[string]map[string]string{
	standard: {
		"1.2.0": "a17c413f625c7a1fb5fa094587158c1277b1ecb758b61cdb1b65865593007555",
		"1.2.1": "70fa3a566448c79bbee8f16c7d441fa3d9ec0eed6765598f688e4295a54b5067",
		"1.3.0": "5a1cbbf9805f5962f5a8337b7127c7749abefc552754e93d4a9c8d63aeaef295",
		"1.4.0": "a6371bee84515b56d79c767660447ac87d2f6f3270f3d5e2bfe747acad59fa9f",
		"1.4.1": "8c1ab8cb62252a8c32676484acb1e86440a3c6a75539f14f1e5e177efe7ec4f0",
		"1.5.0": "616a8c261197070026fee35841f9102d8831ca22dbef1458ec03384abaffc157",
		"1.5.1": "6596ba0f11334510f433ca09ec383c2ff099a9e8a06b7f0501465570d548384f",
		"1.6.0": "c4298b2876dbb6763a23551648d760b34bc8645ba482d1e6e67ed137812c16d5",
		"1.6.1": "01aaba6792bf56d4b7cc3c9a34bbd1e6222378c643f01d22010015f4aa5b3bcf",
	},
	experimental: {
		"1.2.0": "19c2407cd41cb7f4752f1ab95237a6acb6f2cc88af6ecfa779b0a7ed308100ec",
		"1.2.1": "5a1fdc7db22491beee28be25f106d91df2357028ea9650ce6846b4a5882be96a",
		"1.3.0": "306ba7f9254629cb141f0354113722d274519fb42dfe881f932e2c36664d6dd9",
		"1.4.0": "579008582f854ee1495a4e7df1cf4e3aa1b7ce292c5586f93f6c7fcc622bbd3a",
		"1.4.1": "52ce4cec74c02046430ad73e1cb952f43395986b0874e0e5cc4ce719336ca6d8",
		"1.5.0": "5d75cbe4fd523bf4f392a0a052d040a8f4a5966775de4c784d60833bd589bfbb",
		"1.5.1": "648fdf144fa96ef993c7fcb976c7902fecb2c2620d0ac80fe5913a0e6308a89c",
		"1.6.0": "e68ba52576e302ec04e284040d642e9bf97c1c7015be30b476c6c3d72298a6c9",
		"1.6.1": "b2e3b09911506e7b7a4688a7f364dffb3fa0cce85531e4d8942938a12d5756ba",
	},
}

// firstRelease has, by channel and CRD, the release that added the CRD to the channel.
var firstRelease = map[string]map[string]string{
	standard: {
		"backendtlspolicies": "1.4.0",
		"gatewayclasses":     "1.0.0",
		"gateways":           "1.0.0",
		"grpcroutes":         "1.1.0",
		"httproutes":         "1.0.0",
		"listenersets":       "1.5.0",
		"referencegrants":    "1.0.0",
		"tcproutes":          "1.6.0",
		"tlsroutes":          "1.5.0",
		"udproutes":          "1.6.0",
	},
	experimental: {
		"backendtlspolicies": "1.0.0",
		"gatewayclasses":     "1.0.0",
		"gateways":           "1.0.0",
		"grpcroutes":         "1.0.0",
		"httproutes":         "1.0.0",
		"listenersets":       "1.5.0",
		"referencegrants":    "1.0.0",
		"tcproutes":          "1.0.0",
		"tlsroutes":          "1.0.0",
		"udproutes":          "1.0.0",
	},
}

func release(version, channel string) Source {
	return Source{Version: version, Channel: channel, Digest: digests[channel][version]}
}

// files returns the paths of the release's files in upstream's repository, each starting with the tag. The digest
// depends on their order.
func (s Source) files() (paths []string) {
	for name, since := range firstRelease[s.Channel] {
		if !older(s.Version, since) {
			paths = append(paths, fmt.Sprintf("v%s/config/crd/%s/%s_%s.yaml", s.Version, s.Channel, group, name))
		}
	}
	slices.Sort(paths)
	return paths
}

const separator = "---\n"

// join makes one stream of YAML documents from the files.
func join(files [][]byte) (raw []byte) {
	for _, file := range files {
		raw = append(append(raw, separator...), file...)
		if len(file) > 0 && file[len(file)-1] != '\n' {
			raw = append(raw, '\n')
		}
	}
	return raw
}

func older(a, b string) bool { return manifest.CompareVersions(a, b) < 0 }
