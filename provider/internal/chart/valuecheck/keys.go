// Package valuecheck finds the values that a chart does not read, and what was probably meant.
package valuecheck

import (
	"cmp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
)

// key is a node in the tree of values that templates read. A nil key stands for anything that is not a value.
type key struct {
	children map[string]*key
	// whole is set when a template prints the value or passes it on, so that any key inside it
	// counts as read. So there is no warning when in doubt.
	whole bool
}

// Reads reports whether the chart's templates read the value at path, by name or as part of a
// free-form map.
func Reads(c *chart.Chart, path ...string) bool { return keysOf(c).reads(path) }

func (k *key) reads(path []string) bool {
	return k != nil && (k.whole || len(path) == 0 || k.children[path[0]].reads(path[1:]))
}

// child records a read of the key at path below k.
func (k *key) child(path ...string) *key {
	if k == nil || len(path) == 0 {
		return k
	}
	if k.children[path[0]] == nil {
		k.children[path[0]] = &key{children: map[string]*key{}}
	}
	return k.children[path[0]].child(path[1:]...)
}

func keysOf(c *chart.Chart) *key {
	root := &key{children: map[string]*key{}}
	for _, file := range c.Helm().Templates {
		root.scan(string(file.Data))
	}
	// What goes to a fork's subcharts is not followed.
	for _, subchart := range c.Helm().Dependencies() {
		for _, name := range []string{subchart.Name(), "global", "tags"} {
			root.child(name).whole = true
		}
	}
	for _, dependency := range c.Helm().Metadata.Dependencies {
		root.child(cmp.Or(dependency.Alias, dependency.Name)).whole = true
		for condition := range strings.SplitSeq(dependency.Condition, ",") {
			root.child(strings.Split(strings.TrimSpace(condition), ".")...)
		}
	}
	return root
}

// scan records below k, the root, what a template reads. Text that does not parse reads nothing:
// if the chart runs it, the render reports it.
func (k *key) scan(text string) {
	trees := map[string]*parse.Tree{}
	if _, err := (&parse.Tree{Mode: parse.SkipFuncCheck}).Parse(text, "", "", trees); err == nil {
		for _, tree := range trees {
			k.walk(tree.Root, nil, true)
		}
	}
}

// walk records what a node of a template reads, and returns the key that the node stands for.
// dot is the key that "." stands for. whole is false where the template only tests a value.
func (k *key) walk(node parse.Node, dot *key, whole bool) (found *key) {
	var path []string
	switch node := node.(type) {
	case *parse.ListNode:
		for i := 0; node != nil && i < len(node.Nodes); i++ {
			k.walk(node.Nodes[i], dot, true)
		}
	case *parse.ActionNode:
		k.walk(node.Pipe, dot, true)
	case *parse.TemplateNode:
		k.walk(node.Pipe, dot, true)
	case *parse.ChainNode:
		k.walk(node.Node, dot, true)
	case *parse.IfNode:
		k.walk(node.Pipe, dot, false)
		k.walk(node.List, dot, true)
		k.walk(node.ElseList, dot, true)
	case *parse.WithNode:
		k.walk(node.List, k.walk(node.Pipe, dot, len(node.Pipe.Cmds[0].Args) > 1), true)
		k.walk(node.ElseList, dot, true)
	case *parse.RangeNode:
		k.walk(node.Pipe, dot, true)
		k.walk(node.List, nil, true)
		k.walk(node.ElseList, dot, true)
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			args := node.Cmds[i].Args
			tests := len(args) == 1 || slices.Contains([]string{"and", "or", "not"}, args[0].String())
			for _, arg := range args {
				found = k.walk(arg, dot, whole || !tests || len(node.Cmds) > 1 || len(node.Decl) > 0)
			}
		}
	case *parse.DotNode:
		found = dot
	case *parse.FieldNode:
		found, path = dot, node.Ident
	case *parse.VariableNode:
		path = node.Ident
	}
	// However a template reaches its context, the values are the field of this name.
	if i := slices.Index(path, "Values"); i >= 0 {
		found, path = k, path[i+1:]
	}
	if found = found.child(path...); found != nil && whole {
		found.whole = true
	}
	return found
}
