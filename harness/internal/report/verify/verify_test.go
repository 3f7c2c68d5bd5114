package verify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/check"
)

func TestADurationMayBeStoredAsItWasOnceMeasured(t *testing.T) {
	took := func(d time.Duration) (v check.Verdict) {
		v.ExpectBetween("wait", d, 0, time.Minute)
		return v
	}
	fresh := took(2 * time.Second)
	fresh.Formerly(func(v *check.Verdict) { v.ExpectBetween("wait", 3*time.Second, 0, time.Minute) })

	require.Empty(t, compare(took(2*time.Second), fresh))
	require.Empty(t, compare(took(3*time.Second), fresh))
	require.Len(t, compare(took(4*time.Second), fresh), 2, "both the check and the metric differ")
}
