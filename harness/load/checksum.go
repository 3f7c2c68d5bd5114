package load

import (
	"hash/crc32"

	"kafkalab/harness/internal/attempt"
	"kafkalab/harness/internal/kafka/payload"
	"kafkalab/harness/lab"
)

// Checksum is the "checksum" that topic.Weigh must measure, once a new topic has been sent these records and no others.
func Checksum(t *lab.T, spec Spec) (sum uint32) {
	values := payload.NewMaker(attempt.Env(t).Seed, spec.Size, payload.Kind(spec.Payload))
	for id := range int64(spec.Count) {
		if !spec.Tombstones {
			sum += crc32.ChecksumIEEE(values.Value(id))
		}
	}
	return sum
}
