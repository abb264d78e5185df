// Package dropped finds the settings of a running install that an adoption's inputs would lose. It does no I/O.
//
// It compares whole objects, and so needs no list of the chart's settings. A difference is reported as the value in
// Helm's record that would prevent it or, if the record has no such value, as the field that differs.
package dropped

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/valuecheck"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// Request describes a running install, and the inputs that are to take its place.
type Request struct {
	// Live are the objects that the adoption writes or deletes, with their managedFields.
	Live []manifest.Object
	// Manifest and Values are Helm's record of the release. Both are empty if there is no record.
	Manifest []manifest.Object
	Values   map[string]any
	// Upgrade says that the running install may be of another version of the chart.
	Upgrade bool

	// Next are the objects as awslbc will write them, with their slots and no marks.
	Next []manifest.Object
	// Given are the inputs' values, with no marks, and Defaults are the chart's.
	Given, Defaults map[string]any
	// Render returns the chart's own objects for some values.
	Render func(map[string]any) ([]manifest.Object, error)
	// GivesRole says that the input iam takes the place of the service account's role.
	GivesRole bool
}

type comparison struct {
	Request
	// live is the running install, given is the chart's render of the inputs, and
	// adopted is what the cluster will hold after the adoption.
	live, given, adopted view
	// running is false if the controller's Deployment has been deleted.
	running bool
}

// Find returns what the inputs would lose. A setting to which they give another value is not lost: they ask for that change.
func Find(req Request) (report Report, err error) {
	adopted, err := req.afterAdoption()
	if err != nil {
		return report, err
	}
	given, err := req.Render(req.Given)
	if err != nil {
		return report, err
	}
	c := comparison{Request: req, live: viewOf(req.Live), given: viewOf(given), adopted: viewOf(adopted)}
	c.running = slices.ContainsFunc(req.Live, func(o manifest.Object) bool { return manifest.Container(o) != nil })

	leftOut := slices.DeleteFunc(split(nil, req.Values), req.isGiven)
	if _, err := req.Render(merge(req.Given, leftOut...)); err != nil {
		// This version of the chart does not take the recorded values, so the record explains nothing.
		leftOut, c.Manifest = nil, nil
	}

	// A recorded value is needed only if more fields differ without it. So the values of the certificate
	// are not reported, nor those that the chart ignores, nor those that were undone by hand.
	needed := req.Given
	remaining := c.differences(merge(needed, leftOut...))
	for i, v := range leftOut {
		without := c.differences(merge(needed, leftOut[i+1:]...))
		lost := slices.DeleteFunc(slices.Clone(without), func(f field) bool { return slices.Contains(remaining, f) })
		if len(lost) == 0 {
			remaining = without
			continue
		}
		needed, report.Values = merge(needed, v), merge(report.Values, v)
		report.Settings = append(report.Settings, Setting{Input: valuecheck.InputAt(v.path), Stops: slices.ContainsFunc(lost, field.affectsController)})
	}
	report.Settings = append(report.Settings, c.unexplained(remaining, c.render(needed))...)
	return report, nil
}

// afterAdoption returns Next, with the live fields that stay because another field manager owns them.
func (r Request) afterAdoption() (objects []manifest.Object, err error) {
	for _, next := range r.Next {
		next = values.Copy(next)
		objects = append(objects, next)
		for _, live := range r.Live {
			if !live.Ref().Same(next.Ref()) {
				continue
			}
			managers, err := live.Managers()
			if err != nil {
				return nil, err
			}
			for _, m := range slices.DeleteFunc(managers, losesItsFields) {
				next.Overlay(live, m.Fields, false)
			}
		}
	}
	return objects, nil
}

// losesItsFields reports whether the adoption takes over a manager's fields. awslbc takes
// the installer's fields, and the Kubernetes provider takes kubectl's.
func losesItsFields(m manifest.Manager) bool {
	return m.Subresource == "" &&
		(m.Installs() || m.Manager == manifest.FieldManager || m.Manager == "before-first-apply" || strings.HasPrefix(m.Manager, "kubectl"))
}

// render returns an empty view if the chart fails. Every live field then counts as a difference.
func (c comparison) render(chartValues map[string]any) view {
	objects, _ := c.Render(chartValues)
	return viewOf(objects)
}

// differences returns the fields that the adoption would change if the inputs gave these values.
func (c comparison) differences(chartValues map[string]any) (fields []field) {
	next := c.render(chartValues)
	all := maps.Clone(next)
	maps.Copy(all, c.live)
	for _, f := range slices.SortedFunc(maps.Keys(all), func(a, b field) int { return strings.Compare(a.String(), b.String()) }) {
		switch live := c.live[f]; {
		case live == next[f], next[f] == nil && f.isServerDefault(live):
		case live == c.adopted[f] && live != c.given[f]:
			// Another field manager keeps the field, or awslbc's own edits of the chart's objects do.
		case live == nil && !c.running:
			// An install with no controller is partly deleted, so a missing field is no setting.
		case c.GivesRole && f.kind == manifest.KindServiceAccount && strings.Contains(f.path, manifest.AnnotationRole):
			// The input iam replaces the role.
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

// namingValues only name the objects, so they say nothing about the fields in them.
var namingValues = []string{"clusterName", "nameOverride", "fullnameOverride", "ingressClass", "ingressClassParams.name"}

// unexplained names the fields in which next differs from the live objects, though neither the inputs nor an upgrade ask for it.
func (c comparison) unexplained(fields []field, next view) (settings []Setting) {
	names := slices.DeleteFunc(split(nil, c.Given), func(v value) bool { return !slices.Contains(namingValues, v.path.String()) })
	byDefault, byRecordedValues, byOldChart := c.render(merge(nil, names...)), c.render(c.Values), viewOf(c.Manifest)
	recorded := len(c.Manifest) > 0
	for _, f := range fields {
		live, change := c.live[f], " would change"
		if live == nil {
			change = " would be added"
		} else if next[f] == nil {
			change = " would be removed"
		}
		switch {
		case f != f.object() && c.live[f.object()] != next[f.object()]:
			// The whole object is added or removed, and is named once.
		case c.given[f] != byDefault[f]:
			// The inputs set the field.
		case recorded && live == byRecordedValues[f]:
			// The inputs override the recorded value that set the field.
		case c.Upgrade && recorded && live == byOldChart[f] && (live == nil || !f.under(flagsPath)):
			// The two charts differ here. A lost flag still counts, since the new chart may have renamed its value.
		case c.Upgrade && live == nil && f.under(`rules["`):
			// Newer charts grant more permissions, and no value takes one away.
		default:
			settings = append(settings, Setting{Field: f.String() + change, Stops: f.affectsController()})
		}
	}
	return settings
}
