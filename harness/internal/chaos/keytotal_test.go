package chaos

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kafkalab/harness/internal/evidence/fates"
)

func TestATotalFellBackOnlyIfItsOutputShowsIt(t *testing.T) {
	type output struct {
		value    float64
		producer int64
	}
	for name, c := range map[string]struct {
		outputs []output
		at      time.Duration
		how     string
	}{
		"a step down":                   {[]output{{10, -1}, {1, -1}, {27, -1}}, 1, "went from 10 to 1"},
		"a backlog hides the step":      {[]output{{4, 7}, {10, 7}, {27, 8}}, 2, "lacks the 10 that it had when another producer took it over"},
		"it hides two":                  {[]output{{4, 7}, {6, 8}, {27, 9}}, 1, "lacks the 10 that it had when another producer took it over"},
		"short by some other amount":    {[]output{{10, 7}, {30, 8}}, 0, ""},
		"short, with the same producer": {[]output{{10, 7}, {27, 7}}, 0, ""},
		"a step down that is made good": {[]output{{10, 7}, {1, 8}, {37, 8}}, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			total := keyTotal{Bounds: fates.Bounds{Least: 37, Most: 37}}
			for i, o := range c.outputs {
				total.output(o.value, o.producer, time.Duration(i))
			}
			at, how := total.fellBack()
			assert.Equal(t, c.how, how)
			assert.Equal(t, c.at, at)
		})
	}
}
