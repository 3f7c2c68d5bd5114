//go:build !linux

package disk

import (
	"errors"
	"os/exec"
)

// Unavailable says why no program can be watched here.
func Unavailable() error { return errors.New("only Linux lets the lab watch a broker's writes") }

// Start cannot work here.
func (*Disk) Start(*exec.Cmd, func() error) error { return Unavailable() }

func identify(string) (_ fileID, size int64, regular bool) { return fileID{}, 0, false }
