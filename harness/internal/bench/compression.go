package bench

import (
	"context"
	"slices"
	"time"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/lab"
)

// compressionRatio is the measure of a record batch's bytes before compression, over those after.
const compressionRatio = "compression_ratio"

// measureCompression weighs one fetch from the middle of a few partitions, which is the same for every engine. It measures nothing if it cannot read.
func (list topics) measureCompression(t *lab.T) {
	const mostPartitions = 4
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	cluster, name := attempt.Env(t).Admin, list[0].Names[0]
	partitions, _ := cluster.Partitions(ctx, name)
	ends, _ := cluster.ListedHighWatermarks(ctx, name)
	partitions = slices.DeleteFunc(partitions, func(p admin.Partition) bool { return ends[name][p.Number] == 0 })
	var plain, stored int64
	for _, p := range partitions[:min(len(partitions), mostPartitions)] {
		if w, err := cluster.Readable(ctx, p); err == nil && w.Next < w.End {
			w.Next = (w.Next + w.End - 1) / 2
			_, _ = cluster.Advance(ctx, &w, func(driver.Record) {})
			plain, stored = plain+w.PlainBytes, stored+w.StoredBytes
		}
	}
	if stored > 0 {
		t.Measure(compressionRatio, float64(plain)/float64(stored))
	}
}
