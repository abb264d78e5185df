// Package dropped finds the settings of a running install that an adoption's inputs would lose. It does no I/O.
//
// It compares whole objects, and so needs no list of the chart's settings. To say which values would
// keep a difference, it guesses some, renders the chart with each, and takes those that make the difference smaller.
package dropped

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// Request is an install, and what is to take its place.
type Request struct {
	// Live are the objects that the adoption writes or deletes, with their managedFields.
	Live []manifest.Object
	// Manifest and Values are those of Helm's release, if there is one.
	Manifest []manifest.Object
	Values   map[string]any
	// Upgrade says that the running install may be of another chart, whose own objects differ.
	Upgrade bool

	// Next are the objects as they will be written, with their slots and no marks.
	Next []manifest.Object
	// Given are the inputs' values, with no marks, and Defaults the chart's.
	Given, Defaults map[string]any
	// Render gives the chart's own objects for some values.
	Render func(map[string]any) ([]manifest.Object, error)
	// GivesRole says that the input iam takes the place of the service account's role.
	GivesRole bool
}

// naming are the values that decide which objects there are to compare.
var naming = []prop.Path{
	{"clusterName"}, {"nameOverride"}, {"fullnameOverride"}, {"ingressClass"}, {"ingressClassParams", "name"},
	{"serviceAccount", "name"}, {"serviceAccount", "create"},
}

// comparison narrows down the differences between the live objects and a render.
type comparison struct {
	Request
	live view
	// settled are the places that never count.
	settled map[place]bool
	// taken are the guesses that have helped, objects their render, and open is what still differs.
	taken   []guess
	objects []manifest.Object
	open    map[place]bool
	report  Report
}

// Find returns what the inputs would lose. A setting to which they give another value is not lost: that change was asked for.
func Find(req Request) (Report, error) {
	c := &comparison{Request: req, live: viewOf(req.Live), report: Report{Values: map[string]any{}}}
	c.settle()
	var err error
	if c.objects, err = c.Render(c.Given); err != nil {
		return Report{}, err
	}
	if c.open, err = c.differences(c.objects); err != nil {
		return Report{}, err
	}
	written := viewOf(c.objects)

	c.try(entriesOf(nil, req.Values))
	if req.Upgrade {
		c.settleChartsOwn()
	}
	c.try(c.fromFlags())
	// With this name wrong, the switch for the whole service account would seem to help.
	c.try(c.probe(prop.Path{"serviceAccount", "name"}))
	c.try(switches(req.Defaults))
	for _, path := range probed(req.Defaults) {
		c.try(c.probe(path))
	}
	c.nameTheGuesses()
	return c.report, c.nameTheRest(written)
}

// settle sets aside what awslbc itself puts in the objects.
func (c *comparison) settle() {
	c.settled = map[place]bool{}
	for p, v := range viewOf(c.Next) {
		_, isSlot := v.(manifest.Slot)
		if live, has := c.live[p]; isSlot || has && same(live, v) && p.transformed() {
			c.settled[p] = true
		}
	}
	for p := range c.live {
		if c.GivesRole && p.kind == manifest.KindServiceAccount && strings.Contains(p.path, manifest.AnnotationRole) {
			c.settled[p] = true
		}
	}
}

// transformed reports whether awslbc writes a field otherwise than the chart. A live install that was once awslbc's has it that way.
func (p place) transformed() bool {
	parts := []string{".lifecycle.", ".terminationGracePeriodSeconds", ".matchConditions"}
	return p.kind == manifest.KindGatewayClass || slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(p.path, part) })
}

// settleChartsOwn sets aside what the old chart has rendered by itself, now that its values have been tried.
func (c *comparison) settleChartsOwn() {
	if len(c.Manifest) == 0 {
		return
	}
	rendered := viewOf(c.Manifest)
	for p := range c.open {
		if same(rendered[p], c.live[p]) && (!p.isFlag() || c.live[p] == nil) {
			c.settled[p] = true
			delete(c.open, p)
		}
	}
}

// differences returns the places at which writing these objects, and deleting the others, would change the live ones.
func (c *comparison) differences(objects []manifest.Object) (map[place]bool, error) {
	after, err := c.written(objects)
	open := map[place]bool{}
	for p, live := range c.live {
		if v, has := after[p]; has && !same(v, live) || !has && !p.isFilledIn(live) {
			open[p] = true
		}
	}
	runs := slices.ContainsFunc(c.Live, func(o manifest.Object) bool { return manifest.Container(o) != nil })
	for p := range after {
		// A setting can also have switched something off. Where no controller runs, objects may just be missing.
		if c.live[p] == nil && (c.live[p.whole()] != nil || runs && p == p.whole()) {
			open[p] = true
		}
	}
	maps.DeleteFunc(open, func(p place, _ bool) bool { return c.settled[p] })
	return open, err
}

// written returns the objects as the cluster would have them, with the fields that other managers keep there.
func (c *comparison) written(objects []manifest.Object) (view, error) {
	var after []manifest.Object
	for _, o := range objects {
		o = values.Copy(o)
		live := find(c.Live, o.Ref())
		managers, err := live.Managers()
		if err != nil {
			return nil, err
		}
		for _, m := range managers {
			if outlasts(m) {
				o.Overlay(live, m.Fields, false)
			}
		}
		after = append(after, o)
	}
	return viewOf(after), nil
}

// outlasts reports whether a manager's fields stay through a write. awslbc takes those of the
// installer, and the Kubernetes provider those of kubectl.
func outlasts(m manifest.Manager) bool {
	taken := m.Installs() || m.Manager == manifest.FieldManager || m.Manager == "before-first-apply" || strings.HasPrefix(m.Manager, "kubectl")
	return m.Subresource != "" || !taken
}

func find(objects []manifest.Object, ref manifest.Ref) manifest.Object {
	if i := slices.IndexFunc(objects, func(o manifest.Object) bool { return o.Ref().Kind == ref.Kind && o.Ref().Name == ref.Name }); i >= 0 {
		return objects[i]
	}
	return nil
}

// try takes each guess that brings the render closer to the live objects.
func (c *comparison) try(guesses []guess) {
	for _, g := range guesses {
		if len(c.open) == 0 {
			return
		}
		next := append(c.without(g.path), g)
		if objects, open, ok := c.outcome(next); ok && len(open) < len(c.open) {
			c.taken, c.objects, c.open = next, objects, open
		}
	}
}

// without returns the guesses that were taken for other values.
func (c *comparison) without(path prop.Path) []guess {
	return slices.DeleteFunc(slices.Clone(c.taken), func(g guess) bool { return slices.Equal(g.path, path) })
}

// with returns the inputs' values under some guesses.
func (c *comparison) with(guesses ...guess) map[string]any {
	all := c.Given
	for _, g := range guesses {
		all = values.Merge(all, g.tree())
	}
	return all
}

// outcome renders some guesses, and returns false if the chart takes no such values.
func (c *comparison) outcome(guesses []guess) (objects []manifest.Object, open map[place]bool, ok bool) {
	objects, renderErr := c.Render(c.with(guesses...))
	open, err := c.differences(objects)
	return objects, open, renderErr == nil && err == nil
}

// nameTheGuesses reports each by what would differ without it. One that a later guess has made needless goes.
func (c *comparison) nameTheGuesses() {
	for _, g := range slices.Clone(c.taken) {
		if c.mentioned(g.path) {
			continue
		}
		others := c.without(g.path)
		objects, open, ok := c.outcome(others)
		if ok && len(open) <= len(c.open) {
			c.taken, c.objects, c.open = others, objects, open
			continue
		}
		c.report.add(g, slices.DeleteFunc(slices.Collect(maps.Keys(open)), func(p place) bool { return c.open[p] }))
	}
}

// mentioned reports whether the inputs give a value. A blank that is copied from values.yaml gives none.
func (c *comparison) mentioned(path prop.Path) bool {
	node := c.Given
	for i, step := range path {
		v, has := node[step.(string)]
		below, isMap := v.(map[string]any)
		if !has || !isMap || i == len(path)-1 {
			return has && (!blank(v) || !blank(prop.At(c.Defaults, path[:i+1]...)))
		}
		node = below
	}
	return false
}

// nameTheRest reports what the live objects lose, and no value would keep.
func (c *comparison) nameTheRest(written view) error {
	if len(c.open) == 0 {
		return nil
	}
	bare := map[string]any{}
	for _, path := range naming {
		if v := prop.At(c.Given, path...); v != nil {
			bare = values.Merge(bare, guess{path, v}.tree())
		}
	}
	objects, err := c.Render(bare)
	unasked, guessed := viewOf(objects), viewOf(c.objects)
	for _, p := range sorted(slices.Collect(maps.Keys(c.open))) {
		switch {
		case c.live[p] == nil, !same(written[p], unasked[p]):
			// It is something new, or the inputs have asked for the change.
		case guessed[p.whole()] == nil && p != p.whole():
			// The whole object goes, and is named once.
		default:
			// Another version of the chart differs by itself, in more places than anyone could accept with care.
			stops := !p.harmless() && (!c.Upgrade || len(c.Manifest) > 0 || p.isFlag() || p.kind == manifest.KindIngressClassParams)
			c.report.Settings = append(c.report.Settings, Setting{Where: p.String(), Stops: stops})
		}
	}
	return err
}

func sorted(places []place) []place {
	slices.SortFunc(places, func(a, b place) int { return strings.Compare(a.String(), b.String()) })
	return places
}
