package main

import (
	"bytes"
	_ "embed"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

//go:embed reference.md.tmpl
var referenceTemplate string

// reference renders the API reference, with empty markers where its programs go.
func reference(spec schema.PackageSpec) ([]byte, error) {
	page, err := template.New("reference").Funcs(template.FuncMap{
		"name":      nameOf,
		"link":      link,
		"rows":      rows,
		"cell":      cell,
		"prose":     prose,
		"inputsOf":  inputsOf,
		"outputsOf": outputsOf,
	}).Parse(referenceTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, spec)
	return out.Bytes(), err
}

type row struct{ Name, Type, Description string }

// rows lists the required properties, then the others by name.
func rows(properties map[string]schema.PropertySpec, required []string) []row {
	var first, rest []row
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property := properties[name]
		r := row{Name: name, Type: typeOf(property.TypeSpec), Description: cell(property.Description)}
		if property.Plain {
			r.Type += ", plain"
		}
		if property.Secret {
			r.Type += ", secret"
		}
		if slices.Contains(required, name) {
			r.Type += ", **required**"
			first = append(first, r)
		} else {
			rest = append(rest, r)
		}
	}
	return append(first, rest...)
}

func typeOf(typ schema.TypeSpec) string {
	switch {
	case strings.HasPrefix(typ.Ref, "#/types/"):
		return link(typ.Ref)
	case typ.Ref != "":
		return strings.ToLower(strings.TrimPrefix(typ.Ref, "pulumi.json#/"))
	case len(typ.OneOf) > 0:
		var choices []string
		for _, choice := range typ.OneOf {
			choices = append(choices, typeOf(choice))
		}
		return strings.Join(choices, " or ")
	case typ.Items != nil:
		return "list of " + typeOf(*typ.Items)
	case typ.AdditionalProperties != nil:
		return "map of " + typeOf(*typ.AdditionalProperties)
	default:
		return typ.Type
	}
}

func nameOf(token string) string {
	return token[strings.LastIndex(token, ":")+1:]
}

func link(token string) string {
	name := nameOf(token)
	return "[" + name + "](#" + strings.ToLower(name) + ")"
}

// cell makes text fit in one cell of a Markdown table.
func cell(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
}
