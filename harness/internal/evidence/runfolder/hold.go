package runfolder

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"github.com/gofrs/flock"
)

// lockOf is the lock that a run holds on its folder. It ends with the lab, however that ends.
func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// reserveRoom takes disk space for the last run.json and the reports, so that
// they can be written though the disk fills. Closing the file gives the space
// back. It has no name, so a killed lab leaves nothing.
func reserveRoom(dir string, results int) (*os.File, error) {
	const least, perResult, most = 1 << 20, 64 << 10, 32 << 20
	file, err := os.CreateTemp(dir, ".reserve-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		// Zeros would take no space on a file system that compresses.
		_, err = io.CopyN(file, rand.Reader, min(least+int64(results)*perResult, most))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// FreeReserve makes room for the run's last writes.
func (f *Folder) FreeReserve() {
	if f.reserve != nil {
		_ = f.reserve.Close() // Nothing in it matters.
		f.reserve = nil
	}
}

// Close lets go of a folder that Create made, which may be pruned from then on.
func (f *Folder) Close() error {
	f.FreeReserve()
	if f.lock == nil {
		return nil
	}
	return f.lock.Unlock()
}
