package jsonstream

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// numbersIn returns the items under the key "numbers".
func numbersIn(text string) (numbers []int, err error) {
	d := json.NewDecoder(strings.NewReader(text))
	err = Fields(d, func(key string) error {
		if key != "numbers" {
			return Skip(d)
		}
		return Items(d, func(n *int) { numbers = append(numbers, *n) })
	})
	return numbers, err
}

func TestATextThatBreaksOffAnywhereIsAnError(t *testing.T) {
	const text = `{"before": {"numbers": [9]}, "numbers": [1, 2], "after": "x"}`
	numbers, err := numbersIn(text)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, numbers)

	for length := range len(text) {
		_, err := numbersIn(text[:length])
		assert.Error(t, err, text[:length])
	}
}

func TestNullIsEmptyAndAnotherTypeIsAnError(t *testing.T) {
	numbers, err := numbersIn(`{"numbers": null}`)
	require.NoError(t, err)
	assert.Empty(t, numbers)

	_, err = numbersIn(`{"numbers": {}}`)
	assert.ErrorContains(t, err, `lacks the "["`)
}
