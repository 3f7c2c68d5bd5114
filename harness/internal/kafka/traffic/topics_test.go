package traffic

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/kafka/driver"
)

func TestAConfinedProducerUsesEachOfItsPartitionsInEveryTopic(t *testing.T) {
	job := Writing{Topics: NewTopics(5, "a", "b"), Partitions: 2, First: 3, Confined: true}
	used := map[driver.Place]int{}
	for second := range time.Duration(8) {
		topic := job.NextTopic()
		require.EqualValues(t, second%2, topic)
		used[job.Topics.Place(job.Topics.NumberAt(topic, job.Confine(nil, (second+1)*time.Second)))]++
	}
	require.Equal(t, map[driver.Place]int{
		{Topic: "a", Partition: 3}: 2, {Topic: "a", Partition: 4}: 2, {Topic: "b", Partition: 3}: 2, {Topic: "b", Partition: 4}: 2,
	}, used)
}
