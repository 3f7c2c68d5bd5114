package released

import (
	"strings"
	"testing"

	"kafkalab/harness/tests/usertest"
)

// These flags take lists as text, so commands.txt does not have their words.
func TestBenchTakesItsReleasedWords(t *testing.T) {
	u := usertest.New(t)
	for _, flags := range []string{
		"--client batch,franz-go,librdkafka --compression none,gzip,snappy,lz4,zstd",
		"--acks 0,1,all --idempotence off",
		"--keys none,10,random:10,zipf:10 --idempotence on",
		"--rate max --pool auto --replicas auto --backlog all",
	} {
		u.Run(0, strings.Fields("bench --backend kfake --records 10 --dry-run "+flags)...)
	}
}
