package cleanup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/input"
)

// An item takes about 100 bytes, so this is room for some 600,000.
const largestManifest = 64 << 20

// takeOver takes over the manifests whose runs have ended, and counts those
// whose runs have not. A damaged one is left alone, and named in the error.
func takeOver() (abandoned []*Manifest, running int, err error) {
	dir, err := home.Dir("manifests")
	if err != nil {
		return nil, 0, err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".jsonl" {
			continue
		}
		path := filepath.Join(dir, file.Name())
		m := &Manifest{path: path, lock: flock.New(path, flock.SetFlag(os.O_RDONLY))}
		if free, _ := m.lock.TryLock(); !free {
			running++
			continue
		}
		if damage := m.read(); damage != nil {
			err = errors.Join(err, fmt.Errorf("%s is left alone: %w; delete what it names by hand, and then the file", path, damage), m.Keep())
			continue
		}
		abandoned = append(abandoned, m)
	}
	return abandoned, running, err
}

func (m *Manifest) read() error {
	text, err := input.ReadFile(m.path, largestManifest)
	if err != nil {
		return err
	}
	// A last line with no end was never confirmed, so its item was never made.
	lines := bytes.Split(text, []byte{'\n'})
	for i, line := range lines[:len(lines)-1] {
		if i == 0 {
			if err := json.Unmarshal(line, &m.Owner); err != nil || m.Owner.Format != format || m.Owner.Run == "" {
				return fmt.Errorf("line 1 is not the header of a manifest of format %d", format)
			}
			continue
		}
		var item Item
		err := json.Unmarshal(line, &item)
		if err != nil || !slices.Contains([]Kind{Topic, Group, Derived}, item.Kind) || !strings.Contains(item.Name, m.Owner.Run) {
			return fmt.Errorf("line %d does not name a topic or a group of run %s", i+1, m.Owner.Run)
		}
		m.items = append(m.items, item)
	}
	return nil
}
