package prop

// Marks say what Pulumi knows about a value, besides the value itself.
type Marks struct {
	// Set is false for an input that was left out. An unknown value is set.
	Set bool
	// Unknown is true at a preview that cannot know the value.
	Unknown bool
	Secret  bool
}

// Value is an input with its marks. V is the zero value unless the input is known.
//
// If T is a struct, a map or a list, the marks describe only the whole. To keep the marks of its parts, give the
// parts the type Value or any.
type Value[T any] struct {
	V T
	Marks
}

// Of returns a value that is known and not secret.
func Of[T any](v T) Value[T] { return Value[T]{v, Marks{Set: true}} }

// Known reports whether the value is set and can be read.
func (m Marks) Known() bool { return m.Set && !m.Unknown }

func (m Marks) marks() Marks { return m }

// Or returns the value, or the fallback if it was left out.
func (v Value[T]) Or(fallback T) Value[T] {
	if v.Set {
		return v
	}
	return Of(fallback)
}

// Tree returns the value as a tree, or nil if it was left out. T must be one of a tree's types.
func (v Value[T]) Tree() any {
	switch {
	case !v.Set:
		return nil
	case v.Unknown:
		return Unknown{}
	case v.Secret:
		return Conceal(v.V)
	}
	return v.V
}

// Marked is any Value.
type Marked interface{ marks() Marks }

// Derive returns a value that is secret or unknown if any of its sources is. It calls compute only
// when none is unknown.
func Derive[T any](compute func() T, sources ...Marked) Value[T] {
	derived := Value[T]{Marks: Marks{Set: true}}
	for _, source := range sources {
		derived.Unknown = derived.Unknown || source.marks().Unknown
		derived.Secret = derived.Secret || source.marks().Secret
	}
	if !derived.Unknown {
		derived.V = compute()
	}
	return derived
}

// MarksOf returns marks that are unknown if any leaf of the tree is unknown, and secret if any leaf is secret.
func MarksOf(tree any) Marks {
	return Marks{Set: true, Unknown: Has[Unknown](tree), Secret: Has[Secret](tree)}
}

// Leaf reads one leaf of a tree as a Value. A leaf that is not a T counts as left out.
func Leaf[T any](leaf any) (v Value[T]) {
	_, v.Secret = leaf.(Secret)
	_, v.Unknown = leaf.(Unknown)
	v.V, v.Set = Reveal(leaf).(T)
	v.Set = v.Set || v.Unknown
	return v
}

// open lets Decode fill a Value of any type.
func (v *Value[T]) open() (target any, marks *Marks) { return &v.V, &v.Marks }
