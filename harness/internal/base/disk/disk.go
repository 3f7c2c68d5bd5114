// Package disk learns what a program has written to a folder and not yet synced, so that it can take that away as
// a power cut would. It can also refuse the program's writes, as a full disk does. It needs no privilege.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Disk is one folder. It outlives the processes that write there, as the page cache does, and is safe for concurrent use.
type Disk struct {
	dir string

	mu sync.Mutex
	// unsynced has, for each file, its length before the first write that no sync has followed.
	unsynced map[fileID]int64
	full     bool
	refused  int
	// blind means that a program may have synced by a way that cannot be watched.
	blind bool
}

// fileID follows a file through renames. The time of birth tells it from a later one with its inode.
type fileID struct {
	inode uint64
	born  int64
}

// New takes a folder that exists.
func New(dir string) (*Disk, error) {
	dir, err := filepath.EvalSymlinks(dir) // As the kernel names an open file.
	return &Disk{dir: dir, unsynced: map[fileID]int64{}}, err
}

// ErrBlind is why a power cut could take what was synced.
var ErrBlind = errors.New("it uses Linux's asynchronous I/O or io_uring, in which the lab cannot see what it syncs")

// DropUnsynced keeps a share, from 0 to under 1, of what was appended to each file since its last sync. No process may have the files open.
func (d *Disk) DropUnsynced(keep float64) (dropped int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.blind {
		return 0, ErrBlind
	}
	defer clear(d.unsynced)
	err = filepath.WalkDir(d.dir, func(path string, _ fs.DirEntry, err error) error {
		id, size, regular := identify(path)
		synced, written := d.unsynced[id]
		if err != nil || !regular || !written || size <= synced {
			return err
		}
		end := synced + int64(keep*float64(size-synced))
		dropped += size - end
		delete(d.unsynced, id) // It may have a second name.
		return os.Truncate(path, end)
	})
	return dropped, err
}

// SetFull makes each write to the folder fail with ENOSPC, or ends that.
func (d *Disk) SetFull(full bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.full, d.refused = full, 0
}

// Refused counts the writes that have failed since SetFull.
func (d *Disk) Refused() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.refused
}
