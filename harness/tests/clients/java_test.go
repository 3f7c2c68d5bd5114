package clients

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafkalab/harness/client"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/java"
)

// In a transaction that has failed, Java's send both throws and, at the abort, calls back.
func TestJavaEndsASendOnceInAFailedTransaction(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Kafka's Java client")
	}
	fake, err := kfake.NewCluster(kfake.SeedTopics(1, "orders"))
	require.NoError(t, err)
	t.Cleanup(fake.Close)
	library, err := java.Install(t.Context(), cluster.DefaultVersion, func(string) {})
	require.NoError(t, err)
	producer, err := library.NewProducer(driver.Connection{Bootstrap: fake.ListenAddrs()}, client.Producer{TransactionalID: "checkout"})
	require.NoError(t, err)
	t.Cleanup(producer.Close)
	require.NoError(t, producer.Connect(t.Context(), "orders"))
	send := func(size int) error {
		ended := make(chan error, 1)
		producer.Send(t.Context(), driver.Record{Topic: "orders", Value: make([]byte, size)}, func(r driver.Receipt) { ended <- r.Err })
		return <-ended
	}

	require.NoError(t, producer.Begin())
	require.ErrorContains(t, send(2<<20), "RecordTooLargeException")
	require.ErrorContains(t, send(1), "error state")
	require.NoError(t, producer.End(t.Context(), false).Err)

	require.NoError(t, producer.Begin())
	require.NoError(t, send(1))
	require.NoError(t, producer.End(t.Context(), true).Err)
}
