package program

import (
	"strings"
	"sync"
)

// tail keeps the end of a stream.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 64 << 10 // Far more than is shown, so that no secret is cut in two before it is hidden.
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept[max(len(t.kept)-most, 0):], p...)
	return len(p), nil
}

func (t *tail) last(scrub func(string) string) string {
	const shown = 1500
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(scrub(string(t.kept)))
	return strings.ToValidUTF8(text[max(len(text)-shown, 0):], "")
}
