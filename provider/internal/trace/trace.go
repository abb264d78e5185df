// Package trace keeps the plugin's call stacks out of a stack's state.
package trace

// Short calls register, which registers resources, on a goroutine of its own. Pulumi's SDK stores the
// caller's whole stack with each resource, and has no switch for that. The plugin's frames tell a user
// nothing, and would be a fifth of the state.
func Short(register func() error) error {
	result := make(chan error)
	go func() { result <- register() }()
	return <-result
}
