package keyfile

import (
	"cmp"
	"context"
	"io"
)

// A batch is handed over at either size.
const batchKeys, batchBytes = 4096, 128 << 10

// batch owns copies of some keys.
type batch struct {
	keys  []Key
	bytes []byte
}

// hold copies a slice, and keeps nil and empty apart. If bytes has to grow,
// the earlier keys still point at the old array, which stays as it was.
func (b *batch) hold(data []byte) []byte {
	if data == nil {
		return nil
	}
	b.bytes = append(b.bytes, data...)
	return b.bytes[len(b.bytes)-len(data):]
}

// Read visits a file's keys in order. It reads ahead on a goroutine of its own,
// which takes that work to a second core, and lets Read end with the context
// even while the input is silent.
func Read(ctx context.Context, file io.Reader, options Options, visit func(Key) error) ([]Warning, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	const batches = 4
	full, free := make(chan *batch, batches), make(chan *batch, batches)
	for range batches {
		free <- &batch{bytes: make([]byte, 0, 2*batchBytes)}
	}
	var warnings []Warning
	var readErr error
	go func() {
		defer close(full)
		filling := <-free
		warnings, readErr = read(file, options, func(key Key) error {
			filling.keys = append(filling.keys, Key{Text: filling.hold(key.Text), Bytes: filling.hold(key.Bytes)})
			if len(filling.keys) < batchKeys && len(filling.bytes) < batchBytes {
				return nil
			}
			full <- filling
			select {
			case filling = <-free:
				filling.keys, filling.bytes = filling.keys[:0], filling.bytes[:0]
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
		if ctx.Err() == nil {
			full <- filling
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case ready, open := <-full:
			if !open {
				return warnings, cmp.Or(context.Cause(ctx), readErr)
			}
			for _, key := range ready.keys {
				if err := visit(key); err != nil {
					return nil, err
				}
			}
			free <- ready
		}
	}
}
