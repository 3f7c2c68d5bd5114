package broken

// defect is one way to break a target, and what the catalogue must say of it.
type defect struct {
	name     string
	rewrites func() []rewrite
	how      string
	// check is the one that must not hold, and observed is what it saw instead, with … for any text.
	check, observed string
}

// trial is an experiment, and the defects that it must catch.
type trial struct {
	experiment string
	// oneClient is for the experiments that take too long to run with both.
	oneClient bool
	defects   []defect
}

var onKfake = []trial{
	{experiment: "group/zombie", defects: []defect{
		{"confirms a zombie's commit", confirmsAZombiesCommit, "OffsetCommit responses lose their errors", "commit_refused", "false"},
	}},
	{experiment: "group/fan-out", defects: []defect{
		{"gives a partition two owners", givesAPartitionTwoOwners, "SyncGroup gives partition 0 to every member", "two_owners", "…, such as: …"},
	}},
	{experiment: "delivery/commit-after", defects: []defect{
		{"forgets commits", forgetsCommits, "After a join, OffsetFetch finds nothing until the next commit", "duplicated_records", "0-34"},
	}},
	{experiment: "delivery/commit-before", defects: []defect{
		{"commits one record too far", commitsOneTooFar, "OffsetFetch adds 1 to an offset inside the log", "lost_records", "35-40"},
	}},
	{experiment: "order/per-key", defects: []defect{
		{"acknowledges and drops", acknowledgesAndDrops, "Produce is acknowledged, and its records never reach the broker", "lost", "16"},
		{"duplicates", duplicates, "Each batch holds its records twice", "duplicated", "16"},
		{"reorders", reorders, "A fetch's first and last records swap places", "reordered", "… stands behind …"},
		{"acknowledges wrong offsets", acknowledgesWrongOffsets, "Produce responses add 1 to the offset", "misplaced", "16"},
		{"drops keys", dropsKeys, "Records are stored without their keys", "keys_changed", "16"},
	}},
	{experiment: "delivery/idempotent-producer", defects: []defect{
		{"ignores sequence numbers", ignoresSequenceNumbers, "Batches lose their producer id", "idempotent_duplicated", "1"},
	}},
	{experiment: "delivery/transactions", defects: []defect{
		{"shows aborted records", showsAbortedRecords, "Fetch responses lose their list of aborted transactions", "anomalies", "… aborted_read …"},
		{"shows open transactions", showsOpenTransactions, "Fetch and ListOffsets always read uncommitted", "anomalies", "… read_before_commit …"},
	}},
	{experiment: "delivery/fencing", defects: []defect{
		{"aborts what it commits", abortsWhatItCommits, "EndTxn always aborts", "anomalies", "… lost …"},
		{"confirms a fenced commit", confirmsAFencedCommit, "EndTxn responses lose their errors", "older_committed", "true"},
	}},
	{experiment: "compaction/replay", defects: []defect{
		{"skips a record", skipsARecord, "Fetch leaves out offset 70", "from_start", "0-69, 71-109"},
		{"ignores timestamps", ignoresTimestamps, "ListOffsets finds the log's start for any time", "from_time", "0-109"},
	}},
	{experiment: "replication/compression", oneClient: true, defects: []defect{
		{"corrupts values", corruptsValues, "Fetch flips the last bit of each value, under a valid CRC", "corrupt_topics", "10"},
	}},
}

// onKafka has what kfake cannot pass even with no defect.
var onKafka = []trial{
	{experiment: "compaction/latest-per-key", defects: []defect{
		{"compacts away the latest value", compactsAwayTheLatest, "Once the log is cleaned, Fetch leaves out the last record of k0", "remaining_offsets", "991-998, 1000"},
	}},
	{experiment: "compaction/null-key", defects: []defect{
		{"writes what it refuses", writesWhatItRefuses, "A record with no key is stored with one, and answered with INVALID_RECORD", "refused_but_written", "1"},
	}},
	{experiment: "replication/min-isr", oneClient: true, defects: []defect{
		{"ignores the minimum ISR", ignoresTheMinimumISR, "Produce always has acks=1", "error_code", "0"},
	}},
}
