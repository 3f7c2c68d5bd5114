package broken

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func showsAbortedRecords() []rewrite {
	return onFetched(func(p *kmsg.FetchResponseTopicPartition) { p.AbortedTransactions = nil })
}

func showsOpenTransactions() []rewrite {
	return slices.Concat(
		onRequest(func(request *kmsg.FetchRequest) { request.IsolationLevel = 0 }),
		onRequest(func(request *kmsg.ListOffsetsRequest) { request.IsolationLevel = 0 }),
	)
}

func abortsWhatItCommits() []rewrite {
	return onRequest(func(request *kmsg.EndTxnRequest) { request.Commit = false })
}

func confirmsAFencedCommit() []rewrite {
	return onResponse(func(response *kmsg.EndTxnResponse) { response.ErrorCode = 0 })
}
