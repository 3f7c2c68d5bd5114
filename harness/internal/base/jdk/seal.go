package jdk

import (
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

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
