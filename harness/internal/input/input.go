// Package input reads what users give: small files, and words from a list.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// ReadFile refuses a file of more than limit bytes. Its errors leave the path out, for a path may be a pasted secret.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("it is over the limit of %d MiB", limit>>20)
	}
	return content, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// OneOf takes one of a few lower-case words, in any letter case.
func OneOf[T ~string](word string, allowed []T) (T, error) {
	chosen := T(strings.ToLower(strings.TrimSpace(word)))
	if !slices.Contains(allowed, chosen) {
		return "", fmt.Errorf("%q is not one of %s", word, strings.Join(Words(allowed), ", "))
	}
	return chosen, nil
}

// Words spells such a list.
func Words[T ~string](values []T) (words []string) {
	for _, value := range values {
		words = append(words, string(value))
	}
	return words
}
