//go:build !linux

package batch

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/kafka/driver"
)

func dialing(driver.Connection) []kgo.Opt { return nil }
