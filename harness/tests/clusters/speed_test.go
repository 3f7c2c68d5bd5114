package clusters

import (
	"testing"

	"kafkalab/harness/tests/usertest"
)

// BenchmarkLab times the core suite, and its first cluster's boot, with warm caches.
func BenchmarkLab(b *testing.B) {
	usertest.New(b).Run(0, "run", "order/per-key", "--backend", "jvm")
	var boots float64
	for b.Loop() {
		u := usertest.New(b)
		u.Run(0, "run", "--backend", "jvm", "--out", "out")
		boots += u.Stored("out").Boots[0]
	}
	b.ReportMetric(boots/float64(b.N), "boot-s")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "lab-s")
}
