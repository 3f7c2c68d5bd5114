package omb

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/bench"
	"kafkalab/harness/internal/kafka/traffic"
)

// Files is what a workload and a driver file ask for.
type Files struct {
	bench.Request
	// Connection has the driver's other common settings, which may be secret.
	Connection map[string]string
	// Unhonoured names each field that the run will not follow, and says why.
	Unhonoured []string
	// WarmUpDefault says which was taken, if the workload gives none.
	WarmUpDefault string

	ownRate bool
}

// Read reads a workload file, a driver file, or both. With ownRate, the caller will set
// the rate, so that the file's cannot ask for a search.
func Read(workload, driver string, ownRate bool) (*Files, error) {
	f := &Files{Request: bench.Request{Values: map[string]bench.Given{}, TopicSettings: map[string]string{}}, Connection: map[string]string{}, ownRate: ownRate}
	if workload != "" {
		if err := f.readWorkload(workload); err != nil {
			return nil, err
		}
	}
	if driver != "" {
		if err := f.readDriver(driver); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Files) unhonoured(place, why string) { f.Unhonoured = append(f.Unhonoured, place+": "+why) }

// set refuses a comma, which in a file is a number's separator and never a sweep.
func (f *Files) set(setting string, given bench.Given) error {
	if strings.Contains(given.Text, ",") {
		return fmt.Errorf("%s: %q has a comma; write one number, such as 10000 or 0.5", given.Place, given.Text)
	}
	f.Values[setting] = given
	return nil
}

func (f *Files) leftOver(d *document) {
	for _, field := range d.fields {
		f.unhonoured(field.Place, "bench does not know this field")
	}
}

func number(given bench.Given) (float64, error) {
	n, err := strconv.ParseFloat(given.Text, 64)
	if err != nil || !(n >= 0 && n < 1e15) {
		return 0, fmt.Errorf("%s: cannot use %q; give a number that is not negative, such as 10000 or 0.5", given.Place, given.Text)
	}
	return n, nil
}

// A file that lacks one of these does not run in OpenMessaging Benchmark either.
var requiredFields = []struct{ field, setting string }{
	{"topics", "topics"}, {"partitionsPerTopic", "partitions"}, {"messageSize", "size"}, {"producersPerTopic", "producers"},
	{"subscriptionsPerTopic", "subscriptions"}, {"consumerPerSubscription", "consumers"}, {"producerRate", "rate"}, {"testDurationMinutes", "duration"},
}

// keyDistributors draw from 10,000 keys.
var keyDistributors = map[string]string{"NO_KEY": "none", "KEY_ROUND_ROBIN": "10000", "RANDOM_NANO": "random:10000"}

func (f *Files) readWorkload(path string) error {
	d, err := load(path, "workload", "partitionsPerTopic: 16")
	if err != nil {
		return err
	}
	if _, isDriver := d.take("driverClass"); isDriver {
		return fmt.Errorf("%s is a driver file; give it to --driver", path)
	}
	d.take("name")
	for _, r := range requiredFields {
		given, found := d.take(r.field)
		if !found {
			return fmt.Errorf("%s has no %s; add it, as in `%[2]s: 1`", path, r.field)
		}
		if _, err := number(given); err != nil {
			return err
		}
		f.Values[r.setting] = given
	}
	if given, found := d.take("keyDistributor"); found {
		if given.Text, found = keyDistributors[strings.ToUpper(given.Text)]; !found {
			return fmt.Errorf("%s: give NO_KEY, KEY_ROUND_ROBIN or RANDOM_NANO", given.Place)
		}
		f.Values["keys"] = given
	}
	if n, _ := number(f.Values["subscriptions"]); n == 0 {
		f.Values["consumers"] = f.Values["subscriptions"]
		delete(f.Values, "subscriptions")
	}
	if n, _ := number(f.Values["consumers"]); n > 0 {
		f.Values["group"] = bench.Given{Text: string(traffic.Classic), Place: path}
	}
	if err := errors.Join(f.readTimes(d), f.readBacklog(d), f.readPayload(d)); err != nil {
		return err
	}
	f.leftOver(d)
	return nil
}

func (f *Files) readTimes(d *document) error {
	warmUp, found := d.take("warmupDurationMinutes")
	if !found {
		warmUp.Text = "1"
		f.WarmUpDefault = d.path + " has no warmupDurationMinutes, so the warm-up is 1 minute, as in OpenMessaging Benchmark's main line. Its forks have other defaults."
	}
	for setting, given := range map[string]bench.Given{"warmup": warmUp, "duration": f.Values["duration"]} {
		minutes, err := number(given)
		if err != nil {
			return err
		}
		f.Values[setting] = bench.Given{Text: fmt.Sprintf("%.3fs", 60*minutes), Place: given.Place}
	}
	// No file means this rate itself. It is how they say "as fast as possible".
	const flatOut = 10_000_000
	rate, _ := number(f.Values["rate"])
	if rate >= flatOut {
		f.Values["rate"] = bench.Given{Text: "max", Place: f.Values["rate"].Place}
	}
	if rate == 0 && !f.ownRate {
		f.WarmUpDefault = ""
		f.FindMax, f.Values["confirm"] = true, f.Values["duration"]
		if minutes, _ := number(warmUp); found && minutes > 0 {
			f.unhonoured(warmUp.Place, "each trial of a search has a short warm-up of its own")
		}
		delete(f.Values, "duration")
		delete(f.Values, "warmup")
		delete(f.Values, "rate")
	}
	return nil
}

func (f *Files) readBacklog(d *document) error {
	if given, found := d.take("consumerBacklogSizeGB"); found {
		size, err := number(given)
		if err != nil {
			return err
		}
		// There, the size is summed over the subscriptions.
		subscriptions, _ := number(f.Values["subscriptions"])
		f.Values["backlog"] = bench.Given{Text: fmt.Sprintf("%.0f", size*(1<<30)/max(subscriptions, 1)), Place: given.Place}
		if size > 0 && f.FindMax {
			return fmt.Errorf("%s: a backlog needs a producerRate above 0", given.Place)
		}
	}
	if given, found := d.take("backlogDrainRatio"); found {
		if share, err := number(given); err != nil || share != 1 {
			f.unhonoured(given.Place, "the whole backlog is drained")
		}
	}
	return nil
}

func (f *Files) readPayload(d *document) error {
	file, hasFile := d.take("payloadFile")
	share, hasShare := d.take("randomBytesRatio")
	pool, hasPool := d.take("randomizedPayloadPoolSize")
	randomized, found := d.take("useRandomizedPayloads")
	isRandomized, err := strconv.ParseBool(strings.ToLower(randomized.Text))
	switch {
	case found && err != nil:
		return fmt.Errorf("%s: give true or false", randomized.Place)
	case isRandomized:
		if !hasShare {
			share.Text = "0"
		}
		if hasFile {
			f.unhonoured(file.Place, "useRandomizedPayloads replaces it")
		}
		if hasPool {
			err = f.set("pool", pool)
		}
		return errors.Join(err, f.set("random", share))
	case !hasFile:
		return fmt.Errorf("%s has no payload; add `useRandomizedPayloads: true` and `randomBytesRatio: 0.5`, or a payloadFile", d.path)
	}
	for _, unused := range []bench.Given{share, pool} {
		if unused.Text != "" {
			f.unhonoured(unused.Place, "it needs `useRandomizedPayloads: true`")
		}
	}
	f.Payload, err = findPayload(d.path, file)
	return err
}

// findPayload looks where OpenMessaging Benchmark does, in the working folder. That is usually
// the one above the workload's, so it also looks there, and beside the workload.
func findPayload(workload string, file bench.Given) (payload []byte, err error) {
	const largest = 16 << 20
	places := []string{file.Text}
	if folder := filepath.Dir(workload); !filepath.IsAbs(file.Text) {
		places = append(places, filepath.Join(folder, file.Text), filepath.Join(folder, "..", file.Text))
	}
	for _, path := range places {
		if payload, err = input.ReadFile(path, largest); !errors.Is(err, fs.ErrNotExist) {
			if err != nil {
				return nil, fmt.Errorf("%s: cannot read %s: %w", file.Place, path, err)
			}
			return append([]byte{}, payload...), nil
		}
	}
	return nil, fmt.Errorf("%s: there is no %s in the working folder, beside the workload or above it", file.Place, file.Text)
}
