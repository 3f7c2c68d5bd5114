package scenario

import (
	"kafkalab/harness/internal/base/input"
)

const largestSamples = 64 << 20

// readSamples takes a file with a value on each line, or a folder with one in each file.
// Braces that are no placeholder stay as they are: the records are the user's own.
func readSamples(path string) ([]string, error) {
	samples, err := input.Samples(path, largestSamples)
	if err != nil {
		return nil, bad("cannot read %s: %v", path, err)
	}
	templates := make([]string, len(samples))
	for i, sample := range samples {
		if err := checkTemplate(sample.Value); err != nil {
			return nil, bad("%s: %v", sample.Place, err)
		}
		templates[i] = sample.Value
	}
	return templates, nil
}
