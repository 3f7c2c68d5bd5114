package audit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzClientSettings(f *testing.F) {
	f.Add("acks=1\nconsumer.auto.offset.reset=latest", false)
	f.Add("spring.kafka.producer.acks=${ACKS:all}\nspring.kafka.consumer.fetch-max-wait=5s\nspring.kafka.properties[a.b]=c", false)
	f.Add("spring:\n  kafka:\n    producer: &p {acks: 1, batch-size: 16KB}\n    consumer: {<<: *p, bootstrap-servers: [a, b]}", true)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, yaml bool) {
		path := filepath.Join(dir, "app.properties")
		if yaml {
			path = filepath.Join(dir, "app.yaml")
		}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := Read([]string{path}); err != nil {
			require.ErrorContains(t, err, path)
		}
	})
}
