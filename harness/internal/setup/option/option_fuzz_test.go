package option

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzAgeAndSize requires that no accepted value wraps around: an age below zero would prune every run.
func FuzzAgeAndSize(f *testing.F) {
	for _, seed := range []string{"12h", "9999 W", "0d", "1.5GB", "8EiB", "1,000 kB", "-1", "1e30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var age Age
		if age.Set(text) == nil {
			require.GreaterOrEqual(t, age, Age(0))
		}
		var size Size
		if size.Set(text) == nil {
			require.Positive(t, size)
			require.LessOrEqual(t, size, Size(math.MaxInt64))
		}
	})
}
