package setup

import (
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

// The linker says nothing when -X names a variable that has moved.
func TestEveryBuildStampsTheVariableThatVersionReads(t *testing.T) {
	for _, path := range []string{"Dockerfile", "scripts/dist.sh"} {
		recipe, err := os.ReadFile("../../../" + path)
		require.NoError(t, err)
		require.Contains(t, string(recipe), "-X "+reflect.TypeFor[TargetOptions]().PkgPath()+".release=", path)
	}
	release = "v1.2.3"
	defer func() { release = "" }()
	require.Equal(t, "v1.2.3", Version())
}
