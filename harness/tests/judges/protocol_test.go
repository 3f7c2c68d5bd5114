package judges

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/experiments/protocol"
	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/wire"
)

func answersTo(key kmsg.Key) selection {
	return of(history.Answer).where("to "+key.Name(), func(e history.Event) bool { return e.Exchange.Key == key.Int16() && e.Exchange.Body != nil })
}

// with gives a field a value, wherever an answer has a field of that name.
func with(field string, value any) func(*history.Event) {
	var set func(reflect.Value)
	set = func(v reflect.Value) {
		switch v = reflect.Indirect(v); {
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				if f := v.Field(i); v.Type().Field(i).Name != field {
					set(f)
				} else if value == nil {
					f.SetZero()
				} else {
					f.Set(reflect.ValueOf(value).Convert(f.Type()))
				}
			}
		case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
			for i := range v.Len() {
				set(v.Index(i))
			}
		}
	}
	return reencoded(func(answer kmsg.Response) { set(reflect.ValueOf(answer)) })
}

func reencoded(edit func(kmsg.Response)) func(*history.Event) {
	return func(e *history.Event) {
		exchange := *e.Exchange
		answer, err := wire.Decode(exchange)
		if err != nil {
			panic(err)
		}
		edit(answer)
		if exchange.Body = nil; answer.IsFlexible() && answer.Key() != kmsg.ApiVersions.Int16() {
			exchange.Body = []byte{0} // The header's tags.
		}
		exchange.Body = answer.AppendTo(exchange.Body)
		e.Exchange = &exchange
	}
}

// emptied makes the log empty. An answer that only lacks its records would be asked for again.
func emptied(which func(kmsg.Key, string, any) spoiling) spoiling {
	records, end := which(kmsg.Fetch, "RecordBatches", nil), which(kmsg.Fetch, "HighWatermark", 0)
	both := records
	both.apply = func(a *attempt) {
		records.apply(a)
		end.apply(a)
	}
	return both
}

func TestProtocol(t *testing.T) {
	last := func(key kmsg.Key, field string, value any) spoiling {
		return lastChanged(answersTo(key), "with another "+field, with(field, value))
	}
	every := func(key kmsg.Key, field string, value any) spoiling {
		return changed(answersTo(key), "with another "+field, with(field, value))
	}
	accepts := func(key kmsg.Key) spoiling { return every(key, "ErrorCode", 0) }
	refuses := func(key kmsg.Key) spoiling { return last(key, "ErrorCode", kerr.UnknownServerError.Code) }
	loses, showsAborted := emptied(every), every(kmsg.Fetch, "AbortedTransactions", nil)

	table := rows{}
	for name, own := range map[string][]spoiling{
		"api-versions":         {last(kmsg.ApiVersions, "ApiKeys", nil), last(kmsg.ApiVersions, "MinVersion", -1)},
		"api-versions-too-new": {refuses(kmsg.ApiVersions)},
		"answer-order":         {refuses(kmsg.Fetch)},

		"metadata-brokers":       {last(kmsg.Metadata, "NodeID", 1), last(kmsg.Metadata, "Brokers", nil)},
		"metadata-leaders":       {last(kmsg.Metadata, "Leader", -1), last(kmsg.Metadata, "Partition", 0)},
		"metadata-unknown-topic": {last(kmsg.Metadata, "ErrorCode", 0)},
		"metadata-versions":      {last(kmsg.Metadata, "Topic", nil), last(kmsg.Metadata, "Partitions", nil)},

		"produce-offsets":           {last(kmsg.Produce, "BaseOffset", 2)},
		"produce-record-fields":     {loses},
		"produce-versions":          {last(kmsg.Produce, "BaseOffset", 0)},
		"produce-compressed":        {last(kmsg.Produce, "BaseOffset", 1), loses},
		"produce-bad-crc":           {accepts(kmsg.Produce), loses},
		"produce-too-large":         {accepts(kmsg.Produce), loses},
		"produce-acks-zero":         {loses},
		"produce-bad-acks":          {accepts(kmsg.Produce)},
		"produce-null-key":          {accepts(kmsg.Produce)},
		"produce-to-follower":       {accepts(kmsg.Produce)},
		"produce-unknown-partition": {accepts(kmsg.Produce), refuses(kmsg.Produce)},
		"produce-log-append-time":   {loses},

		"fetch-high-watermark":    {last(kmsg.Fetch, "HighWatermark", 1)},
		"fetch-inside-batch":      {loses},
		"fetch-waits":             {lasting(answersTo(kmsg.Fetch), time.Millisecond)},
		"fetch-wakes":             {loses},
		"fetch-out-of-range":      {accepts(kmsg.Fetch)},
		"fetch-size-limit":        {loses},
		"fetch-unknown-partition": {accepts(kmsg.Fetch)},
		"fetch-leader-epoch":      {loses},
		"fetch-session":           {loses},
		"fetch-versions":          {emptied(last)},
		"fetch-topic-id":          {last(kmsg.Fetch, "ErrorCode", kerr.UnknownTopicID.Code)},

		"list-offsets-empty":         {last(kmsg.ListOffsets, "Offset", -1)},
		"list-offsets-latest":        {last(kmsg.ListOffsets, "Offset", 1)},
		"list-offsets-by-time":       {last(kmsg.ListOffsets, "Offset", -1), every(kmsg.ListOffsets, "Offset", 0)},
		"list-offsets-after-last":    {last(kmsg.ListOffsets, "Offset", 0)},
		"list-offsets-max-timestamp": {last(kmsg.ListOffsets, "Offset", 2)},
		"delete-records":             {last(kmsg.ListOffsets, "Offset", 0), accepts(kmsg.Fetch)},

		"topic-exists":        {accepts(kmsg.CreateTopics), loses},
		"topic-validate-only": {last(kmsg.CreateTopics, "ErrorCode", kerr.TopicAlreadyExists.Code)},
		"topic-invalid":       {accepts(kmsg.CreateTopics)},
		"topic-delete":        {every(kmsg.DeleteTopics, "ErrorCode", kerr.UnknownServerError.Code)},
		"topic-no-shrink":     {accepts(kmsg.CreatePartitions)},
		"config-alter":        {last(kmsg.DescribeConfigs, "Value", new("1048588"))},
		"config-invalid":      {last(kmsg.DescribeConfigs, "Value", new("soon"))},

		"producer-id":               {last(kmsg.InitProducerID, "ProducerID", -1), refuses(kmsg.Produce)},
		"sequence-per-producer":     {every(kmsg.InitProducerID, "ProducerID", 7), loses},
		"sequence-per-partition":    {refuses(kmsg.Produce), loses},
		"sequence-repeat":           {last(kmsg.Produce, "BaseOffset", 3), refuses(kmsg.Produce)},
		"sequence-repeat-in-flight": {last(kmsg.Produce, "BaseOffset", 6), refuses(kmsg.Produce)},
		"sequence-gap":              {accepts(kmsg.Produce)},
		"producer-stale-epoch":      {accepts(kmsg.Produce)},

		"offset-commit":     {last(kmsg.OffsetFetch, "Offset", 3)},
		"offset-metadata":   {last(kmsg.OffsetFetch, "Metadata", nil)},
		"offset-fetch-none": {last(kmsg.OffsetFetch, "Offset", 0), refuses(kmsg.OffsetFetch)},
		"offset-fetch-all":  {last(kmsg.OffsetFetch, "Topics", nil)},
		"offset-per-group":  {last(kmsg.OffsetFetch, "Offset", 2)},
		"find-coordinator":  {last(kmsg.FindCoordinator, "Port", -1), accepts(kmsg.Heartbeat)},

		"group-join":               {last(kmsg.JoinGroup, "LeaderID", ""), last(kmsg.SyncGroup, "MemberAssignment", nil)},
		"group-newest-versions":    {refuses(kmsg.JoinGroup), refuses(kmsg.Heartbeat)},
		"group-rebalance":          {refuses(kmsg.Heartbeat), every(kmsg.JoinGroup, "Generation", 1), last(kmsg.SyncGroup, "MemberAssignment", nil)},
		"group-stale-generation":   {accepts(kmsg.OffsetCommit), last(kmsg.OffsetFetch, "Offset", 1)},
		"group-outside-commit":     {accepts(kmsg.OffsetCommit), last(kmsg.OffsetFetch, "Offset", 0)},
		"group-leave":              {accepts(kmsg.Heartbeat)},
		"group-no-common-assignor": {last(kmsg.JoinGroup, "ErrorCode", 0)},
		"group-static-member":      {accepts(kmsg.Heartbeat)},
		"group-describe":           {last(kmsg.DescribeGroups, "Members", nil), last(kmsg.DescribeGroups, "State", "Empty")},
		"group-delete":             {accepts(kmsg.DeleteGroups), last(kmsg.OffsetFetch, "Offset", 0)},

		"consumer-group-join":        {every(kmsg.ConsumerGroupHeartbeat, "Partitions", []int32{0, 0})},
		"consumer-group-handover":    {changed(answersTo(kmsg.ConsumerGroupHeartbeat), "with one partition for both", reencoded(assignsPartition0))},
		"consumer-group-wrong-epoch": {accepts(kmsg.ConsumerGroupHeartbeat)},
		"consumer-group-leave":       {accepts(kmsg.OffsetCommit), last(kmsg.ConsumerGroupHeartbeat, "ErrorCode", 0)},

		"transaction-commit":          {refuses(kmsg.EndTxn)},
		"transaction-open":            {loses},
		"transaction-stable-offset":   {every(kmsg.ListOffsets, "Offset", 2)},
		"transaction-abort":           {showsAborted},
		"transaction-fenced-records":  {showsAborted},
		"transaction-fenced-producer": {last(kmsg.EndTxn, "ErrorCode", 0), last(kmsg.Produce, "ErrorCode", 0)},
		"transaction-late-produce":    {last(kmsg.Produce, "ErrorCode", 0)},
		"transaction-end-twice":       {every(kmsg.EndTxn, "ErrorCode", kerr.InvalidTxnState.Code)},
		"transaction-offsets":         {last(kmsg.OffsetFetch, "Offset", 2)},
		"transaction-pending-offset":  {accepts(kmsg.OffsetFetch)},
	} {
		closed := lastChanged(of(history.Answer), "missing", func(e *history.Event) { e.Error = "a closed connection" })
		table["protocol/"+name] = append(own, closed)
	}

	// A wrong answer is more than noticed: it is a fail that shows the request. Half a history convicts nobody.
	for _, e := range protocol.All {
		kept := keptFor(t, e)
		for _, s := range table[e.Name] {
			spoiled := attempt{events: slices.Clone(kept.events)}
			s.apply(&spoiled)
			v := spoiled.judge(e)
			require.Equal(t, check.Fail, v.Outcome, "%s, %s: %s", e.Name, s.name, v.Reason)
			require.Equal(t, check.Protocol, v.Findings[0].Kind)
			require.NotEmpty(t, v.Findings[0].Exchange.Request)
		}
		dropped(of(history.Answer)).apply(&kept)
		require.Equal(t, check.Inconclusive, kept.judge(e).Outcome, e.Name)
	}
	prove(t, protocol.All, table)
}

// assignsPartition0 changes each assignment of one partition.
func assignsPartition0(answer kmsg.Response) {
	if a := answer.(*kmsg.ConsumerGroupHeartbeatResponse).Assignment; a != nil && len(a.Topics) == 1 && len(a.Topics[0].Partitions) == 1 {
		a.Topics[0].Partitions[0] = 0
	}
}
