//go:build cgo

package confluent

import (
	"context"
	"errors"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"kafkalab/harness/internal/kafka/driver"
)

func (p *producer) Begin() error { return p.client.BeginTransaction() }

func (p *producer) End(ctx context.Context, commit bool) driver.Receipt {
	// librdkafka takes a context only for its deadline.
	ctx, cancel := context.WithTimeout(ctx, driver.RequestTimeout)
	defer cancel()
	if !commit {
		return receiptOf(p.client.AbortTransaction(ctx))
	}
	err := p.sendOffsets(ctx)
	if err == nil {
		err = p.client.CommitTransaction(ctx)
	}
	receipt := receiptOf(err)
	if failure, ok := errors.AsType[kafka.Error](err); ok && failure.TxnRequiresAbort() {
		receipt.Refused = p.client.AbortTransaction(ctx) == nil
	}
	return receipt
}

func (p *producer) sendOffsets(ctx context.Context) error {
	if p.input == nil {
		return nil
	}
	owned, err := p.input.Assignment()
	if err != nil {
		return err
	}
	positions, err := p.input.Position(owned)
	if err != nil {
		return err
	}
	group, err := p.input.GetConsumerGroupMetadata()
	if err != nil {
		return err
	}
	return p.client.SendOffsetsToTransaction(ctx, positions, group)
}
