// Package cleanup notes each topic and group before the lab makes it on a
// cluster that outlives the run. Cleaning deletes what a manifest names and
// nothing else: a topic that merely has the lab's prefix is not ours.
//
// A manifest is a JSON Lines file in the lab's home: a header, then one item a
// line. Its run holds a lock on it, and removes it when all is deleted.
package cleanup

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"kafkalab/harness/internal/base/home"
)

const format = 1

// Kind is what an item is.
type Kind string

// The kinds.
const (
	Topic Kind = "topic"
	Group Kind = "group"
	// Derived stands for the topics that a user's app makes with this name in theirs, such as NAME-dlt or a changelog.
	Derived Kind = "derived"
)

// Item is a topic or a group that the lab made, or was about to.
type Item struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// Owner says which run made the items, and where.
type Owner struct {
	Format    int      `json:"format"`
	Run       string   `json:"run"`
	ClusterID string   `json:"cluster_id"`
	Bootstrap []string `json:"bootstrap"`
}

// Manifest is one run's items on one cluster. It is safe for concurrent use.
type Manifest struct {
	Owner Owner
	path  string
	lock  *flock.Flock

	mu    sync.Mutex
	items []Item
}

// Create starts a manifest.
func Create(owner Owner) (*Manifest, error) {
	dir, err := home.Dir("manifests")
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, owner.Run+"-*") // It gets its extension once it is locked, or a clean would take it for abandoned.
	if err != nil {
		return nil, err
	}
	owner.Format = format
	m := &Manifest{Owner: owner, path: file.Name() + ".jsonl", lock: flock.New(file.Name())}
	if err := errors.Join(file.Close(), m.lock.Lock(), os.Rename(file.Name(), m.path)); err != nil {
		return nil, err
	}
	return m, m.append(owner)
}

// Note returns once the item is on disk. Only then may it be made.
func (m *Manifest) Note(item Item) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.Contains(m.items, item) {
		return nil
	}
	if err := m.append(item); err != nil {
		return fmt.Errorf("noting %s %s before making it: %w; KAFKALAB_HOME needs a disk with room, that you can write to", item.Kind, item.Name, err)
	}
	m.items = append(m.items, item)
	return nil
}

func (m *Manifest) append(line any) error {
	file, err := os.OpenFile(m.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	before, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	if err := json.NewEncoder(file).Encode(line); err != nil {
		// A full disk leaves half a line, which the next one would turn into damage.
		return errors.Join(err, file.Truncate(before.Size()), file.Close())
	}
	return errors.Join(file.Sync(), file.Close())
}

// Items lists what was noted.
func (m *Manifest) Items() []Item {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.items)
}

// Keep lets go of the manifest, for a later `kafkalab clean`.
func (m *Manifest) Keep() error { return m.lock.Unlock() }

// Remove deletes the manifest, whose items must be gone.
func (m *Manifest) Remove() error { return errors.Join(os.Remove(m.path), m.lock.Unlock()) }
