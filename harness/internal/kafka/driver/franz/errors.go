package franz

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

// fatalIf marks an error after which the client will never work.
func fatalIf(err error) error {
	if err == nil {
		return nil
	}
	// franz-go does not export this error.
	if strings.Contains(err.Error(), "broker is too old") {
		return driver.Fatal{Err: err, Unsupported: true}
	}
	return driver.FatalIf(driver.ErrorCode(err), errors.Is(err, kbin.ErrNotEnoughData), err)
}

// ReceiptOf says what one of franz-go's errors means for a send.
func ReceiptOf(err error) driver.Receipt {
	return driver.Receipt{Err: fatalIf(err), Code: driver.ErrorCode(err), TimedOut: errors.Is(err, kgo.ErrRecordTimeout) || errors.Is(err, kerr.RequestTimedOut)}
}

// retryLog passes on the errors that franz-go only logs.
type retryLog func(error)

func (retryLog) Level() kgo.LogLevel { return kgo.LogLevelInfo }

func (hear retryLog) Log(_ kgo.LogLevel, message string, keysAndValues ...any) {
	for _, value := range keysAndValues {
		if err, ok := value.(error); ok && !errors.Is(err, kgo.ErrClientClosed) && !errors.Is(err, context.Canceled) && !errors.Is(err, kerr.MemberIDRequired) {
			hear(fmt.Errorf("%s: %w", message, err))
			return
		}
	}
}

// OnBrokerE2E names the request that a connection ended at, which the log does not.
func (hear retryLog) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	if hungUp(e2e) {
		hear(fmt.Errorf("the broker closed the connection in answer to %s", kmsg.NameForKey(key)))
	}
}
