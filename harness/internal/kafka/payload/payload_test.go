package payload

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestValuesIdentifyThemselves(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 100 {
		id, size := random.Int64N(1<<random.IntN(62)), random.IntN(300)
		value := NewMaker(7, size, Letters).Value(id)
		require.Equal(t, id, ID(value))
		require.Len(t, value, max(size, len(NewMaker(7, 0, Letters).Value(id))))
	}
	require.Equal(t, NewMaker(7, 50, Letters).Value(1), NewMaker(7, 50, Letters).Value(1))
	require.NotEqual(t, NewMaker(7, 50, Letters).Value(1), NewMaker(8, 50, Letters).Value(1))
	for _, foreign := range []string{"", "-1", "{}", "12x"} {
		require.EqualValues(t, -1, ID([]byte(foreign)))
	}
}
