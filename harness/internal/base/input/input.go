// Package input reads what users give: files within the limits of docs/reference/limits.md, words from a list, and sizes.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TooLarge is the error for input that is past a limit.
type TooLarge string

func (e TooLarge) Error() string { return string(e) }

func over(what string, limit int) TooLarge {
	return TooLarge(fmt.Sprintf("%s is over the limit of %d MiB", what, limit>>20))
}

// ReadFile refuses a file of more than limit bytes. Its errors leave the path out, for a path may be a pasted secret.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, over("it", limit)
	}
	// A pipe has no size to ask for.
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, over("it", limit)
	}
	return content, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ReadText is ReadFile for text, which may begin with a byte order mark, and may then be UTF-16.
func ReadText(path string, limit int) (string, error) {
	content, err := ReadFile(path, limit)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(text), err
}
