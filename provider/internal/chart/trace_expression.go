package chart

import "text/template/parse"

// argument is what the tracer knows of a function's argument.
type argument struct {
	refs refs
	// literal is set for a quoted string.
	literal *parse.StringNode
}

func (t *tracer) pipeline(pipe *parse.PipeNode, s scope) refs {
	if pipe == nil {
		return nil
	}
	var result refs
	for i, command := range pipe.Cmds {
		var args []argument
		for _, node := range command.Args[1:] {
			literal, _ := node.(*parse.StringNode)
			args = append(args, argument{t.operand(node, s), literal})
		}
		if i > 0 {
			args = append(args, argument{refs: result})
		}
		if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
			result = t.function(function.Ident, args)
		} else {
			refsOf(args).useWhole()
			result = t.operand(command.Args[0], s)
		}
	}
	for _, variable := range pipe.Decl {
		name := variable.Ident[0]
		if !pipe.IsAssign || s.variables[name] == nil {
			s.variables[name] = new(refs)
		}
		*s.variables[name] = s.variables[name].union(result)
	}
	return result
}

func (t *tracer) operand(node parse.Node, s scope) refs {
	switch node := node.(type) {
	case *parse.DotNode:
		return s.dot
	case *parse.FieldNode:
		return s.dot.child(node.Ident...)
	case *parse.VariableNode:
		if variable := s.variables[node.Ident[0]]; variable != nil {
			return variable.child(node.Ident[1:]...)
		}
	case *parse.ChainNode:
		return t.operand(node.Node, s).child(node.Field...)
	case *parse.PipeNode:
		return t.pipeline(node, s)
	}
	return nil
}

func (t *tracer) function(name string, args []argument) refs {
	switch name {
	case "and", "or", "default", "coalesce", "required", "ternary":
		return refsOf(args)
	case "not", "empty", "kindIs", "kindOf", "typeIs", "typeOf":
		return nil
	case "index", "get", "hasKey":
		if len(args) < 2 {
			break
		}
		found := lookUp(args[0].refs, args[1:])
		if name == "hasKey" {
			return nil
		}
		return found
	case "dig":
		if last := len(args) - 1; last >= 2 {
			return lookUp(args[last].refs, args[:last-1]).union(args[last-1].refs)
		}
	case "include":
		if len(args) == 2 && args[0].literal != nil {
			t.call(args[0].literal.Text, args[1].refs)
			return nil
		}
	case "tpl":
		// What the text reads of its context depends on the user's values; Unread traces those.
		args = args[:min(1, len(args))]
	}
	refsOf(args).useWhole()
	return nil
}

func lookUp(from refs, path []argument) refs {
	for _, step := range path {
		if step.literal == nil {
			from.useWhole()
			return nil
		}
		from = from.child(step.literal.Text)
	}
	return from
}

func refsOf(args []argument) refs {
	var all refs
	for _, arg := range args {
		all = all.union(arg.refs)
	}
	return all
}
