package main

import (
	"bytes"
	_ "embed"
	"fmt"
)

// Pulumi's Node.js SDK drops a component's providers whenever a transform returns its options. The
// component would then install into the cluster of the ambient kubeconfig. A transform does pass the
// inputs on, so each component of the TypeScript SDK repeats its providers in an input, and the plugin
// restores them from there.

//go:embed providers.ts.tmpl
var providersModule []byte

const (
	// generatedImport is in every generated module, and remoteComponent ends each component's constructor.
	generatedImport = "import * as utilities from \"./utilities\";\n"
	remoteComponent = "name, resourceInputs, opts, true /*remote*/);\n"
	mergeOptions    = "        opts = pulumi.mergeOptions(utilities.resourceOptsDefaults(), opts);\n"

	importProviders = "import { namedProviders } from \"./namedProviders\";\n"
	declareInput    = "        const [providers, setProviders] = pulumi.deferredOutput<Record<string, string>>();\n" +
		"        resourceInputs[\"namedProviders\"] = providers;\n"
	// A resource knows its providers, the inherited ones too, only once Pulumi's constructor has run.
	resolveInput = "        setProviders(pulumi.output(namedProviders(this)));\n"
)

// repeatProviders edits the generated files of the TypeScript SDK. It fails unless it finds that number of components.
func repeatProviders(files map[string][]byte, components int) error {
	edited := 0
	for name, text := range files {
		if !bytes.Contains(text, []byte(remoteComponent)) {
			continue
		}
		for anchor, added := range map[string]string{generatedImport: importProviders, mergeOptions: declareInput, remoteComponent: resolveInput} {
			if bytes.Count(text, []byte(anchor)) != 1 {
				return fmt.Errorf("%s no longer has %q exactly once; adapt tools/codegen/providers.go to the new generator", name, anchor)
			}
			text = bytes.Replace(text, []byte(anchor), []byte(anchor+added), 1)
		}
		files[name] = text
		edited++
	}
	if edited != components {
		return fmt.Errorf("found %d of the %d components' constructors; adapt tools/codegen/providers.go to the new generator", edited, components)
	}
	files["namedProviders.ts"] = providersModule
	return nil
}
