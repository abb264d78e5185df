package parallel

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAllCallsRunAtOnceAndKeepTheirOrder(t *testing.T) {
	var started sync.WaitGroup
	started.Add(3)
	doubled, err := Map([]int{1, 2, 3}, func(n int) (int, error) {
		started.Done()
		started.Wait()
		return 2 * n, nil
	})
	assert.NoError(t, err)
	assert.Equal(t, []int{2, 4, 6}, doubled)
}

func TestTheErrorIsThatOfTheFirstInTheList(t *testing.T) {
	first, secondHasFailed := errors.New("first"), make(chan bool)
	err := Do(
		func() error { <-secondHasFailed; return first },
		func() error { close(secondHasFailed); return errors.New("second") })
	assert.Equal(t, first, err)
}
