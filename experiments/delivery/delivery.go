// Package delivery holds the experiments on whether records are lost or repeated.
package delivery

import "kafkalab/harness/lab"

// All is the folder's experiments.
var All = []*lab.Experiment{
	commitBefore, commitAfter, autoCommit, autoCommitLoss,
	idempotentProducer, droppedResponses, firstBatch, producerKill, transactions, nestedAborts, fencing, exactlyOnce, idempotentSink, outbox, delayedCommit, offlineCommit,
}

var commitAfterProcessing = lab.Remedy{
	What: "Commit a record only after processing it, and make the handler tolerate repeats.",
	Java: "enable.auto.commit=false, and commitSync() after the batch", Librdkafka: "enable.auto.offset.store=false, and store each offset after processing",
	FranzGo: "AutoCommitMarks(), and MarkCommitRecords after processing",
}

var tolerateRepeats = lab.Remedy{What: "Make the handler idempotent, as in delivery/idempotent-sink, or use transactions, as in delivery/exactly-once."}
