package text

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlainKeepsTextAndDropsWhatSteersIt(t *testing.T) {
	require.Equal(t, "a\tשלום\n", Plain("a\tשלום\n"))
	require.Equal(t, "\ufffd[2J\ufffdssap\ufffd\ufffd", Plain("\x1b[2J\u202essap\u2066\u200f"))
}
