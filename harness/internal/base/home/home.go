// Package home finds the folder for the lab's cache and state, and checks that
// disks have room.
package home

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
	"github.com/shirou/gopsutil/v4/disk"
)

// Dir returns a folder inside the lab's home, which it creates. The home is
// $KAFKALAB_HOME, or else kafkalab in the user's cache folder.
func Dir(parts ...string) (string, error) {
	root := os.Getenv("KAFKALAB_HOME")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set KAFKALAB_HOME to a folder for the lab's cache", err)
		}
		root = filepath.Join(cache, "kafkalab")
	}
	dir, err := filepath.Abs(filepath.Join(append([]string{root}, parts...)...))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("%w; set KAFKALAB_HOME to a folder that you can write to", err)
	}
	// A class archive is valid only for the very path that it was made with.
	return filepath.EvalSymlinks(dir)
}

// Lock waits until no other lab holds the lock file.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// FreeBytes is the room left on the disk that holds dir.
func FreeBytes(dir string) (uint64, error) {
	usage, err := disk.Usage(dir)
	if err != nil {
		return 0, err
	}
	return usage.Free, nil
}

// RequireRoom fails if the disk that holds dir has less than need. The option
// is how the user can choose another disk.
func RequireRoom(dir string, need uint64, option string) error {
	free, err := FreeBytes(dir)
	if err == nil && free < need {
		err = fmt.Errorf("the disk is full: %s has %s free, and the lab needs %s; free some space, or point %s at another disk",
			dir, humanize.Bytes(free), humanize.Bytes(need), option)
	}
	return err
}
