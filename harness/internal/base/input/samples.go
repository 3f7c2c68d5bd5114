package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Sample is one of the user's own records.
type Sample struct {
	Value string
	// Place is its file, and its line if it shares that file.
	Place string
}

// Samples reads a file with a record on each line, or a folder with one in each file, up to limit bytes in all.
func Samples(path string, limit int) (samples []Sample, err error) {
	if files, notFolder := os.ReadDir(path); notFolder == nil {
		samples, err = samplesInFiles(path, files, limit)
	} else {
		samples, err = samplesOnLines(path, limit)
	}
	if err == nil && samples == nil {
		err = errors.New("it has no records; give a file with one on each line, or a folder with one in each file; its subfolders are not read")
	}
	return samples, err
}

func samplesOnLines(path string, limit int) (samples []Sample, _ error) {
	text, err := ReadText(path, limit)
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not text; unpack it, or give a folder with one binary record in each file")
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(line); line != "" {
			samples = append(samples, Sample{line, fmt.Sprintf("%s, line %d", filepath.Base(path), i+1)})
		}
	}
	if len(samples) > 0 && (samples[0].Value == "{" || samples[0].Value == "[" || strings.HasPrefix(samples[0].Value, "[{") && len(samples) == 1) {
		return nil, errors.New("its JSON is not one record on each line; convert an array with `jq -c '.[]'`, and other JSON with `jq -c .`")
	}
	return samples, nil
}

// samplesInFiles takes each file's bytes as they are. It leaves out hidden files, which editors and file managers add.
func samplesInFiles(folder string, files []os.DirEntry, limit int) (samples []Sample, _ error) {
	size := 0
	for _, file := range files {
		if file.IsDir() || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		content, err := ReadFile(filepath.Join(folder, file.Name()), limit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		if size += len(content); size > limit {
			return nil, over("it", limit)
		}
		samples = append(samples, Sample{string(content), file.Name()})
	}
	return samples, nil
}
