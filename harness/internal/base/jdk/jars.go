package jdk

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// DamagedJar names the first jar in a folder that does not unpack. It takes about a second.
func DamagedJar(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".jar" {
			continue
		}
		if err := unpack(filepath.Join(dir, file.Name())); err != nil {
			return fmt.Errorf("%s is damaged (%w)", file.Name(), err)
		}
	}
	return err
}

// unpack reads every entry, which checks its checksum.
func unpack(path string) error {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer jar.Close()
	for _, file := range jar.File {
		entry, err := file.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, entry)
		if err := errors.Join(err, entry.Close()); err != nil {
			return err
		}
	}
	return nil
}
