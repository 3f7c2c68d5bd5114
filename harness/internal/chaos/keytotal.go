package chaos

import (
	"fmt"
	"time"

	"kafkalab/harness/internal/evidence/fates"
)

// keyTotal follows one key's output, beside the bounds that its input gives.
type keyTotal struct {
	fates.Bounds
	last     float64
	outputs  int64
	producer int64
	// fell is when the total took its longest step down, from peak to trough.
	fell         time.Duration
	peak, trough float64
	// handedOver adds up the totals at which another producer took the key, first at the time moved.
	handedOver float64
	moved      time.Duration
}

func (k *keyTotal) output(value float64, producer int64, now time.Duration) {
	if k.outputs > 0 && k.last-value > k.peak-k.trough {
		k.fell, k.peak, k.trough = now, k.last, value
	}
	if k.outputs > 0 && producer != k.producer {
		if k.handedOver == 0 {
			k.moved = now
		}
		k.handedOver += k.last
	}
	k.last, k.producer, k.outputs = value, producer, k.outputs+1
}

// fellBack says when and how a total that ends too low was seen to lose what it had. The text is empty if it was not.
func (k *keyTotal) fellBack() (at time.Duration, how string) {
	switch {
	case k.Compare(k.last) >= 0:
		return 0, ""
	case k.peak > k.trough:
		return k.fell, fmt.Sprintf("went from %s to %s", fates.Number(k.peak), fates.Number(k.trough))
	case k.Compare(k.last+k.handedOver) == 0:
		// An app that caches, as Kafka Streams does, can count a backlog from zero to above the old total before it writes any.
		return k.moved, fmt.Sprintf("lacks the %s that it had when another producer took it over", fates.Number(k.handedOver))
	}
	return 0, ""
}
