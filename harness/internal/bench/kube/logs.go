package kube

import (
	"bufio"
	"context"
	"time"

	core "k8s.io/api/core/v1"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/bench/remote"
)

const (
	longestLine = 16 << 20
	// stale is when a quiet stream is opened again. It may be following a file that has been rotated away.
	stale = 30 * time.Second
	// tailLines is how far back a new stream begins: a report or two, as a runtime counts each 16 KiB of a long line as one.
	tailLines = 16
)

// followLog passes on a worker's lines until the context ends, through as many streams as it takes.
func (l *launched) followLog(ctx context.Context, index int, pod string) {
	for again := true; again; again = await.Sleep(ctx, retryInterval) {
		if err := l.stream(ctx, index, pod); err != nil {
			l.tell(ctx, remote.News{Worker: index, Waiting: "its log cannot be read: " + err.Error()})
		}
	}
}

// stream fails only if it cannot be opened.
func (l *launched) stream(ctx context.Context, index int, pod string) error {
	streaming, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(stale, cancel)
	defer watchdog.Stop()
	log, err := l.log(pod, &core.PodLogOptions{Container: container, Follow: true, TailLines: new(int64(tailLines))}).Stream(streaming)
	if err != nil {
		return err
	}
	defer log.Close()
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, longestLine)
	for ; lines.Scan(); watchdog.Reset(stale) {
		if line := lines.Text(); line != "" {
			l.tell(ctx, remote.News{Worker: index, Line: line})
		}
	}
	return nil
}
