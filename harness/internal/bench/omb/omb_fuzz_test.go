package omb

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzOpenMessagingFiles(f *testing.F) {
	example := func(name string) []byte {
		text, err := os.ReadFile("../../../../examples/bench/" + name)
		require.NoError(f, err)
		return text
	}
	f.Add(example("workload.yaml"), example("driver.yaml"))
	f.Add([]byte("{topics: &n 1, partitionsPerTopic: *n, messageSize: 20, producersPerTopic: 1, subscriptionsPerTopic: 0, consumerPerSubscription: 1,\n"+
		"producerRate: 0, testDurationMinutes: 1, useRandomizedPayloads: true}\n---\nmore: [1]"),
		[]byte("driverClass: a.KafkaBenchmarkDriver\ncommonConfig: |\n  acks=1\n  bootstrap.servers=a\n  sasl.mechanism=\\u0041\n"))
	workload, driver := filepath.Join(f.TempDir(), "workload.yaml"), filepath.Join(f.TempDir(), "driver.yaml")
	f.Fuzz(func(t *testing.T, workloadText, driverText []byte) {
		require.NoError(t, os.WriteFile(workload, workloadText, 0o600))
		require.NoError(t, os.WriteFile(driver, driverText, 0o600))
		files, err := Read(workload, driver, false)
		if err != nil {
			return
		}
		require.NotContains(t, files.Connection, "bootstrap.servers", "a file never chooses the cluster")
		if cells, err := files.Cells(); err == nil {
			require.Len(t, cells, 1, "a file is never a sweep")
		}
	})
}
