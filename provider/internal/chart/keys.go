package chart

import (
	"cmp"
	"path"
	"strings"
	"text/template/parse"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// key is a node in the tree of values that templates read.
type key struct {
	children map[string]*key
	// whole is set when a template prints, ranges over or passes on the value, so that any key
	// inside it counts as read.
	whole bool
}

// child records a read of the key at path below k.
func (k *key) child(path ...string) *key {
	for _, name := range path {
		if k.children == nil {
			k.children = map[string]*key{}
		}
		if k.children[name] == nil {
			k.children[name] = &key{}
		}
		k = k.children[name]
	}
	return k
}

func (k *key) reads(path []string) bool {
	for _, name := range path {
		if k.whole {
			return true
		}
		if k = k.children[name]; k == nil {
			return false
		}
	}
	return true
}

// Reads reports whether the chart's templates read the value at path, by name or as part of a
// free-form map.
func (c *Chart) Reads(path ...string) bool { return c.read.reads(path) }

func keysRead(helm *helmchart.Chart) (*key, error) {
	t := newTracer()
	for _, file := range helm.Templates {
		if err := t.parse(file.Name, string(file.Data)); err != nil {
			return nil, err
		}
	}
	for _, file := range helm.Templates {
		if !strings.HasPrefix(path.Base(file.Name), "_") {
			t.call(file.Name, refs{t.root})
		}
	}
	read := t.values()

	// What goes to a fork's subcharts is not traced.
	for _, subchart := range helm.Dependencies() {
		refs{read.child(subchart.Name()), read.child("global"), read.child("tags")}.useWhole()
	}
	for _, dependency := range helm.Metadata.Dependencies {
		read.child(cmp.Or(dependency.Alias, dependency.Name)).whole = true
		for condition := range strings.SplitSeq(dependency.Condition, ",") {
			read.child(strings.Split(strings.TrimSpace(condition), ".")...)
		}
	}
	return read, nil
}

func (t *tracer) parse(name, text string) error {
	tree := parse.New(name)
	tree.Mode = parse.SkipFuncCheck
	// A set of its own, because a later file may define a name again.
	defined := map[string]*parse.Tree{}
	if _, err := tree.Parse(text, "", "", defined); err != nil {
		return err
	}
	for name, tree := range defined {
		t.templates[name] = append(t.templates[name], tree)
	}
	return nil
}
