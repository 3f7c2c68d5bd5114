package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// OneOf takes one of a few lower-case words, in any letter case.
func OneOf[T ~string](word string, allowed []T) (T, error) {
	chosen := T(strings.ToLower(strings.TrimSpace(word)))
	if !slices.Contains(allowed, chosen) {
		return "", fmt.Errorf("%q is not one of %s", word, strings.Join(Words(allowed), ", "))
	}
	return chosen, nil
}

// Words converts a list of named strings to plain ones.
func Words[T ~string](values []T) (words []string) {
	for _, value := range values {
		words = append(words, string(value))
	}
	return words
}

// Size reads a number of bytes, such as 100, 1.5GB or 2MiB.
func Size(text string) (bytes uint64, ok bool) {
	bytes, err := humanize.ParseBytes(text)
	// The parser drops commas, which would read 1,5GB as 15GB.
	return bytes, err == nil && !strings.Contains(text, ",")
}
