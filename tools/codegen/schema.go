package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const schemaFile = "schema.json"

func readSchema(root string) (schema.PackageSpec, error) {
	var spec schema.PackageSpec
	text, err := os.ReadFile(filepath.Join(root, schemaFile))
	if err != nil {
		return spec, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	// The schema is written by hand, and a misspelt "plain" or "secret" must not pass silently.
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&spec); err != nil {
		return spec, fmt.Errorf("schema.json: %w", err)
	}
	if missing := undescribed(spec); len(missing) > 0 {
		return spec, fmt.Errorf("schema.json: these need a description:\n  %s", strings.Join(missing, "\n  "))
	}
	return spec, nil
}

func bind(spec schema.PackageSpec) (*schema.Package, error) {
	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if err != nil {
		return nil, fmt.Errorf("schema.json: %w", err)
	}
	if len(diagnostics) > 0 {
		return nil, fmt.Errorf("schema.json: %w", diagnostics)
	}
	return pkg, nil
}

// undescribed lists the parts of the schema that have no description.
func undescribed(spec schema.PackageSpec) []string {
	var missing []string
	need := func(path, description string) {
		if strings.TrimSpace(description) == "" {
			missing = append(missing, path)
		}
	}
	needAll := func(path string, properties map[string]schema.PropertySpec) {
		for name, property := range properties {
			need(path+"."+name, property.Description)
		}
	}

	need(spec.Name, spec.Description)
	for token, resource := range spec.Resources {
		need(token, resource.Description)
		needAll(token+".inputs", resource.InputProperties)
		needAll(token+".outputs", resource.Properties)
	}
	for token, function := range spec.Functions {
		need(token, function.Description)
		needAll(token+".inputs", inputsOf(function).Properties)
		needAll(token+".outputs", outputsOf(function).Properties)
	}
	for token, typ := range spec.Types {
		need(token, typ.Description)
		needAll(token, typ.Properties)
		for _, member := range typ.Enum {
			need(fmt.Sprintf("%s.%v", token, member.Value), member.Description)
		}
	}
	slices.Sort(missing)
	return missing
}

func inputsOf(function schema.FunctionSpec) schema.ObjectTypeSpec {
	if function.Inputs == nil {
		return schema.ObjectTypeSpec{}
	}
	return *function.Inputs
}

func outputsOf(function schema.FunctionSpec) schema.ObjectTypeSpec {
	switch {
	case function.Outputs != nil:
		return *function.Outputs
	case function.ReturnType != nil && function.ReturnType.ObjectTypeSpec != nil:
		return *function.ReturnType.ObjectTypeSpec
	default:
		return schema.ObjectTypeSpec{}
	}
}
