// Package parallel runs work side by side, since most of a command's time is round trips to the API server.
package parallel

import (
	"cmp"
	"sync"
)

// Map calls work for all items at once, and waits for every call. Its error is that of the first item that has one.
func Map[T, R any](items []T, work func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var calls sync.WaitGroup
	for i, item := range items {
		calls.Go(func() { results[i], errs[i] = work(item) })
	}
	calls.Wait()
	return results, cmp.Or(errs...)
}

// Each is Map for work that has no result.
func Each[T any](items []T, work func(T) error) error {
	_, err := Map(items, func(item T) (any, error) { return nil, work(item) })
	return err
}

// Do is Each for a list of functions.
func Do(work ...func() error) error { return Each(work, func(do func() error) error { return do() }) }

// Start begins work in the background, and returns a function that waits for its result.
func Start[T any](work func() (T, error)) (result func() (T, error)) {
	result = sync.OnceValues(work)
	go func() { _, _ = result() }()
	return result
}
