//go:build cgo

package confluent

import (
	"errors"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/internal/kafka/driver"
)

// fatalIf marks an error after which the client will never work.
func fatalIf(failure error) error {
	err, ok := errors.AsType[kafka.Error](failure)
	switch {
	case !ok || err.Code() == kafka.ErrFenced:
		return failure
	case err.Code() == kafka.ErrUnsupportedFeature:
		return driver.Fatal{Err: failure, Unsupported: true}
	default:
		return driver.FatalIf(brokersCode(err), err.IsFatal() || err.Code() == kafka.ErrFatal, failure)
	}
}

// brokersCode is zero for librdkafka's own errors, whose codes are negative.
func brokersCode(err kafka.Error) int16 { return int16(max(err.Code(), 0)) }

func hasCode(failure error, code kafka.ErrorCode) bool {
	err, ok := errors.AsType[kafka.Error](failure)
	return ok && err.Code() == code
}

func receiptOf(failure error) driver.Receipt {
	r := driver.Receipt{Err: fatalIf(failure)}
	if err, ok := errors.AsType[kafka.Error](failure); ok {
		r.TimedOut = err.IsTimeout() || err.Code() == kafka.ErrMsgTimedOut || err.Code() == kafka.ErrRequestTimedOut
		r.Code = brokersCode(err)
	}
	return r
}
