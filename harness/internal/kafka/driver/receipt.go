package driver

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/client"
	"kafkalab/harness/history"
)

// Receipt is how a send or a transaction ended.
type Receipt struct {
	Partition int32
	Offset    int64
	// Err is the library's own error.
	Err error
	// Code is Kafka's error code, if a broker gave one.
	Code     int16
	TimedOut bool
	// Refused means that a transaction is known to be aborted.
	Refused bool
	// Inherited means that the error may be an earlier batch's, which the library gave to all that were in flight behind it.
	Inherited bool
}

// Status says what a receipt proves. Calling a send rejected when it may have
// been written would fabricate an anomaly, so whatever is in doubt is unknown:
// a timeout, and NOT_LEADER_OR_FOLLOWER too (KAFKA-13574).
func (r Receipt) Status(mayHaveRetried bool) history.Status {
	if r.Err == nil {
		return history.Acked
	}
	if r.Refused {
		return history.Rejected
	}
	if r.Inherited {
		return history.Unknown
	}
	switch r.Code {
	case kerr.MessageTooLarge.Code, kerr.RecordListTooLarge.Code, kerr.InvalidRecord.Code,
		kerr.InvalidRequiredAcks.Code, kerr.UnsupportedForMessageFormat.Code:
		// An earlier try of the same batch would have been refused as well.
		return history.Rejected
	case kerr.NotEnoughReplicas.Code, kerr.TopicAuthorizationFailed.Code:
		if !mayHaveRetried {
			return history.Rejected
		}
	}
	return history.Unknown
}

// Ends completes the event of a send or a transaction, by a producer with those settings.
func (r Receipt) Ends(e history.Event, settings client.Producer) history.Event {
	e.Partition, e.Offset, e.Status = r.Partition, r.Offset, r.Status(!settings.NoRetries)
	if r.Err != nil {
		e.Offset, e.Error, e.Code, e.TimedOut = -1, r.Err.Error(), r.Code, r.TimedOut
	}
	if settings.Acks == client.AcksNone {
		e.Offset = -1 // No broker has named one.
	}
	return e
}
