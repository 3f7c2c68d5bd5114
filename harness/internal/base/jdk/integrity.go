package jdk

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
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

const sealSuffix = ".xxh64"

// Seal stores a file's checksum beside it.
func Seal(path string) error {
	sum, err := checksum(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path+sealSuffix, []byte(sum), 0o600)
}

// CheckSeal fails with fs.ErrNotExist if the file or its checksum was never written.
func CheckSeal(path string) error {
	sealed, err := os.ReadFile(path + sealSuffix)
	if err != nil {
		return err
	}
	sum, err := checksum(path)
	if err == nil && sum != string(sealed) {
		return fmt.Errorf("%s is damaged", path)
	}
	return err
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%016x", hash.Sum64()), err
}
