package plugin

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	awslbc "github.com/pulumiawslbc/pulumi-awslbc"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/controller"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/loadbalancer"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

type schemaType struct {
	Type                        string
	Ref                         string `json:"$ref"`
	Plain                       bool
	Items, AdditionalProperties *schemaType
	OneOf                       []schemaType
	Properties, InputProperties map[string]schemaType
	Required, RequiredInputs    []string
	Inputs, Outputs             *schemaType
}

type schema struct{ Resources, Functions, Types map[string]schemaType }

// describe lists each property as "path: type", with "required" and "plain" where they apply.
func (s schema) describe(prefix string, properties map[string]schemaType, required []string) (lines []string) {
	for name, p := range properties {
		kind := s.kind(p)
		lines = append(lines, line(prefix+name, kind, slices.Contains(required, name), p.Plain))
		if nested := s.Types[strings.TrimPrefix(p.Ref, "#/types/")]; kind == "object" {
			lines = append(lines, s.describe(prefix+name+".", nested.Properties, nested.Required)...)
		}
	}
	return lines
}

func (s schema) kind(t schemaType) string {
	switch {
	case len(t.OneOf) > 0 && s.kind(t.OneOf[0]) != s.kind(t.OneOf[1]):
		return "any"
	case len(t.OneOf) > 0:
		return s.kind(t.OneOf[0])
	case strings.HasPrefix(t.Ref, "pulumi.json"):
		return "any"
	case t.Ref != "":
		return s.Types[strings.TrimPrefix(t.Ref, "#/types/")].Type
	case t.Items != nil:
		return "list of " + s.kind(*t.Items)
	case t.AdditionalProperties != nil:
		return "map of " + s.kind(*t.AdditionalProperties)
	}
	return t.Type
}

func describeGo(prefix string, t reflect.Type) (lines []string) {
	for name, field := range prop.Fields(t) {
		t := unwrap(field.Type)
		lines = append(lines, line(prefix+name, goKind(t), !field.Optional, field.Plain))
		if goKind(t) == "object" {
			lines = append(lines, describeGo(prefix+name+".", t)...)
		}
	}
	return lines
}

// unwrap returns the type that a pointer or a prop.Value holds.
func unwrap(t reflect.Type) reflect.Type {
	switch {
	case t.Kind() == reflect.Pointer:
		return unwrap(t.Elem())
	case t.Implements(reflect.TypeFor[prop.Marked]()):
		return t.Field(0).Type
	}
	return t
}

func goKind(t reflect.Type) string {
	switch t = unwrap(t); {
	case t == reflect.TypeFor[pulumi.StringOutput]() || t == reflect.TypeFor[pulumi.StringPtrOutput]():
		return "string"
	case t.Kind() == reflect.Slice:
		return "list of " + goKind(t.Elem())
	case t.Kind() == reflect.Map:
		return "map of " + goKind(t.Elem())
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int64: "integer", reflect.Struct: "object", reflect.Interface: "any",
	}[t.Kind()]
}

func line(path, kind string, required, plain bool) string {
	return path + ": " + kind + map[bool]string{true: ", required"}[required] + map[bool]string{true: ", plain"}[plain]
}

func TestGoTypesAgreeWithTheSchema(t *testing.T) {
	var s schema
	require.NoError(t, json.Unmarshal(awslbc.Schema, &s))

	components := map[string]struct{ args, outputs reflect.Type }{
		controller.Type:   {reflect.TypeFor[controller.Args](), reflect.TypeFor[controller.Controller]()},
		loadbalancer.Type: {reflect.TypeFor[loadbalancer.Args](), reflect.TypeFor[loadbalancer.Component]()},
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(components)), slices.Collect(maps.Keys(s.Resources)))
	for token, types := range components {
		declared := s.Resources[token]
		assert.ElementsMatch(t, s.describe("", declared.InputProperties, declared.RequiredInputs), describeGo("", types.args))
		var outputs []string
		for field := range types.outputs.Fields() {
			if !field.Anonymous {
				outputs = append(outputs, line(field.Tag.Get("pulumi"), goKind(field.Type), field.Type != reflect.TypeFor[pulumi.StringPtrOutput](), false))
			}
		}
		assert.ElementsMatch(t, s.describe("", declared.Properties, declared.Required), outputs)
	}

	require.ElementsMatch(t, slices.Collect(maps.Keys(s.Functions)), slices.Collect(maps.Keys(functions)))
	for token, f := range functions {
		declared := s.Functions[token]
		assert.ElementsMatch(t, s.describe("", declared.Inputs.Properties, declared.Inputs.Required), describeGo("", reflect.TypeOf(f.args()).Elem()), token)
		assert.Equal(t, []string{f.result + ": string, required"}, s.describe("", declared.Outputs.Properties, declared.Outputs.Required), token)
	}
}
