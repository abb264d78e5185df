package chart

import (
	"maps"
	"slices"
	"text/template/parse"
)

// tracer walks every branch of a chart's templates and records which keys they read. Where it
// loses track of a value it takes all of it as read, so a doubt never becomes a warning.
type tracer struct {
	// root is the templates' first dot, with .Values below it.
	root      *key
	templates map[string][]*parse.Tree
	active    map[string]bool
	traced    map[tracedCall]bool
}

type tracedCall struct {
	template string
	dot      *key
}

// refs are the keys that an expression may stand for.
type refs []*key

func (r refs) child(path ...string) refs {
	children := make(refs, len(r))
	for i, k := range r {
		children[i] = k.child(path...)
	}
	return children
}

func (r refs) useWhole() {
	for _, k := range r {
		k.whole = true
	}
}

func (r refs) union(other refs) refs {
	for _, k := range other {
		if !slices.Contains(r, k) {
			r = append(slices.Clip(r), k)
		}
	}
	return r
}

type scope struct {
	dot refs
	// variables are pointers so that an assignment in an inner block shows in the outer one.
	variables map[string]*refs
}

func (s scope) inner() scope { return scope{s.dot, maps.Clone(s.variables)} }

func newTracer() *tracer {
	return &tracer{
		root:      &key{},
		templates: map[string][]*parse.Tree{},
		active:    map[string]bool{},
		traced:    map[tracedCall]bool{},
	}
}

// values returns what has been read of .Values.
func (t *tracer) values() *key {
	values := t.root.child("Values")
	values.whole = values.whole || t.root.whole
	return values
}

func (t *tracer) call(name string, dots refs) {
	for _, dot := range dots {
		switch call := (tracedCall{name, dot}); {
		case t.traced[call]:
		case t.active[name] || t.templates[name] == nil:
			dot.whole = true
		default:
			t.traced[call], t.active[name] = true, true
			for _, tree := range t.templates[name] {
				t.list(tree.Root, scope{refs{dot}, map[string]*refs{"$": {dot}}})
			}
			t.active[name] = false
		}
	}
}

func (t *tracer) list(list *parse.ListNode, s scope) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if result := t.pipeline(node.Pipe, s); len(node.Pipe.Decl) == 0 {
				result.useWhole()
			}
		case *parse.TemplateNode:
			t.call(node.Name, t.pipeline(node.Pipe, s))
		case *parse.IfNode:
			t.branch(&node.BranchNode, s.inner())
		case *parse.WithNode:
			t.branch(&node.BranchNode, s.inner())
		case *parse.RangeNode:
			t.branch(&node.BranchNode, s.inner())
		}
	}
}

func (t *tracer) branch(node *parse.BranchNode, s scope) {
	subject := t.pipeline(node.Pipe, s)
	body := s.inner()
	switch node.NodeType {
	case parse.NodeWith:
		body.dot = subject
	case parse.NodeRange:
		subject.useWhole()
		// A key outside the tree: nothing is left to learn of an item.
		body.dot = refs{&key{}}
	}
	t.list(node.List, body)
	t.list(node.ElseList, s)
}
