package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// examples has a program for each resource in each language. The Pulumi Registry and the SDKs' comments take
// them from the end of the resource's description, so the generator copies them there.
var examples = map[string][]string{
	"awslbc:index:Controller": {
		"examples/typescript/index.ts", "examples/python/__main__.py", "examples/go/main.go", "examples/yaml/Pulumi.yaml",
	},
	"awslbc:index:LoadBalancer": {
		"examples/recipes/address.ts", "examples/recipes/address.py", "examples/recipes/address/main.go", "examples/ingress/Pulumi.yaml",
	},
}

const (
	examplesStart = "\n\n{{% examples %}}\n## Example Usage\n{{% example %}}\n\n"
	examplesEnd   = "{{% /example %}}\n{{% /examples %}}"
)

// prose returns the part of a description that is written by hand.
func prose(description string) string {
	text, _, _ := strings.Cut(description, examplesStart)
	return text
}

// refreshExamples puts the present programs into spec's descriptions, and returns schema.json with the same edits.
func refreshExamples(repo fs.FS, spec schema.PackageSpec) ([]byte, error) {
	file, err := fs.ReadFile(repo, schemaFile)
	if err != nil {
		return nil, err
	}
	for token, resource := range spec.Resources {
		if len(examples[token]) == 0 {
			return nil, fmt.Errorf("%s has no examples; list them in tools/codegen/examples.go", token)
		}
		fresh := prose(resource.Description) + examplesStart
		for _, name := range examples[token] {
			program, err := fs.ReadFile(repo, name)
			if err != nil {
				return nil, err
			}
			fresh += codeBlock(name, string(program))
		}
		fresh += examplesEnd

		// The file is edited as text, which keeps the order of its keys.
		written := quoted(resource.Description)
		if bytes.Count(file, written) != 1 {
			return nil, fmt.Errorf("%s: cannot find the description of %s; write it with no needless escapes", schemaFile, token)
		}
		file = bytes.Replace(file, written, quoted(fresh), 1)
		resource.Description = fresh
		spec.Resources[token] = resource
	}
	return file, nil
}

// quoted returns text as a JSON string.
func quoted(text string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// A string can always be encoded.
	_ = encoder.Encode(text)
	return bytes.TrimSpace(out.Bytes())
}
