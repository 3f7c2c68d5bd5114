package proxy

import (
	"context"
	"sync/atomic"
)

// What may wait in one direction of a connection, as if in TCP's buffers. With
// less room, a delay would also throttle a client that has many requests in flight.
const (
	windowFrames = 1024
	windowBytes  = 4 << 20
)

// window counts the bytes between one reader and its carrier.
type window struct {
	used  atomic.Int64
	freed chan struct{}
}

func newWindow() *window { return &window{freed: make(chan struct{}, 1)} }

// await is true once another frame may be read, however large it turns out to be.
func (w *window) await(ctx context.Context) bool {
	for w.used.Load() >= windowBytes {
		select {
		case <-w.freed:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (w *window) take(f frame) { w.used.Add(int64(len(f))) }

func (w *window) release(f frame) {
	w.used.Add(-int64(len(f)))
	select {
	case w.freed <- struct{}{}:
	default:
	}
}
