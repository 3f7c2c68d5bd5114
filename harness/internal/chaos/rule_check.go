package chaos

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/history"
	"kafkalab/harness/internal/chaos/scenario"
)

const checkTimeout = 5 * time.Minute

// checkRule is the user's own command. Its two files stay out of the run folder: they are large, and hold whatever the app wrote.
type checkRule struct {
	*trial
	mu           sync.Mutex
	sends, reads linesFile
}

type linesFile struct {
	file *os.File
	// Its first error stays, and comes again from Flush.
	buffer *bufio.Writer
}

func (r *trial) newCheckRule() *checkRule {
	dir, err := os.MkdirTemp("", "kafkalab-check-")
	r.t.Must(err)
	r.t.Cleanup(func(context.Context) error { return os.RemoveAll(dir) })
	create := func(name string) linesFile {
		file, err := os.Create(filepath.Join(dir, name))
		r.t.Must(err)
		r.t.Cleanup(func(context.Context) error { return file.Close() })
		return linesFile{file, bufio.NewWriter(file)}
	}
	return &checkRule{trial: r, sends: create("sent.jsonl"), reads: create("received.jsonl")}
}

func (c *checkRule) sent(r scenario.Record, send history.Event) {
	line := map[string]any{"topic": c.inputs[r.Input].Name(), "status": send.Status, "id": r.ID}
	c.write(c.sends, line, r.Key, r.Value, r.Text)
}

func (c *checkRule) received(r *kgo.Record) {
	line, decoded := map[string]any{"topic": r.Topic, "partition": r.Partition, "offset": r.Offset}, r.Value
	if ids := c.outputs[r.Topic].ids; len(r.Value) > 0 && r.Value[0] == 0 || ids != nil && ids.Schema != nil {
		decoded = c.jsonOf(r.Value, ids)
	}
	c.write(c.reads, line, r.Key, r.Value, decoded)
}

func (c *checkRule) write(to linesFile, line map[string]any, key, value, decoded []byte) {
	for name, content := range map[string][]byte{"key": key, "value": value} {
		switch {
		case content == nil:
			line[name] = nil
		case utf8.Valid(content) && !bytes.ContainsRune(content, 0): // A long of 7 is valid UTF-8, and no text.
			line[name] = string(content)
		default:
			line[name+"_base64"] = content
		}
	}
	if !bytes.Equal(decoded, value) && bytes.HasPrefix(decoded, []byte("{")) && json.Valid(decoded) {
		line["value_json"] = json.RawMessage(decoded)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = json.NewEncoder(to.buffer).Encode(line)
}

func (c *checkRule) conclude() error {
	c.t.Step("run the app's check")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.t.Must(errors.Join(c.sends.buffer.Flush(), c.reads.buffer.Flush()))
	cmd := c.program.Prepare(c.App.Check, c.setting())
	cmd.Env = append(cmd.Env, "KAFKALAB_SENT="+c.sends.file.Name(), "KAFKALAB_RECEIVED="+c.reads.file.Name())
	status, printed, err := c.program.Run(c.t.Context(), cmd, checkTimeout)
	if err == nil && status != 0 && status != 1 {
		err = fmt.Errorf("it exited with %d, where 0 is a pass and 1 a fail, and last printed: %s", status, printed)
	}
	if err != nil {
		c.t.Must(fmt.Errorf("the app's check gave no verdict: %w", err))
	}
	c.t.Record(history.Event{Type: history.Check, Code: int16(status), Text: printed})
	return nil
}
