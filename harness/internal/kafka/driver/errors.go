package driver

import (
	"errors"
	"math/bits"
	"regexp"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkalab/harness/internal/base/secret"
)

// Lack is something that an experiment needs, and the library or the target does not offer. It makes a skip.
type Lack string

func (l Lack) Error() string { return string(l) }

// Final ends any wait.
func (Lack) Final() {}

// Fatal is a library's error after which the client will never work on this target.
// Being fenced is not one: experiments bring that about.
type Fatal struct {
	Err error
	// Code is Kafka's error code, if a broker gave one.
	Code int16
	// Unsupported means that the client asks for something that the target does not offer.
	Unsupported bool
}

func (f Fatal) Error() string { return f.Err.Error() }
func (f Fatal) Unwrap() error { return f.Err }

// Final ends any wait.
func (Fatal) Final() {}

var (
	unsupported = []*kerr.Error{
		kerr.UnsupportedVersion, kerr.UnsupportedForMessageFormat, kerr.UnsupportedCompressionType, kerr.UnsupportedAssignor,
		kerr.InvalidSessionTimeout, kerr.InvalidTransactionTimeout,
	}
	incurable = []*kerr.Error{
		kerr.InvalidRequest, kerr.InvalidGroupID, kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed,
		kerr.TransactionalIDAuthorizationFailed, kerr.ClusterAuthorizationFailed,
	}
	fencing = []*kerr.Error{kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.FencedInstanceID, kerr.UnreleasedInstanceID}
)

// FatalIf wraps an error that is fatal by its code, from a broker, or because the library has given up.
func FatalIf(code int16, gaveUp bool, err error) error {
	switch answer := kerr.TypedErrorForCode(code); {
	case slices.Contains(unsupported, answer):
		return Fatal{Err: err, Code: code, Unsupported: true}
	case slices.Contains(incurable, answer), gaveUp && !IsFenced(code):
		return Fatal{Err: err, Code: code}
	default:
		return err
	}
}

var digits = regexp.MustCompile(`\d+`)

// Gist is the same for errors that differ only in their ports, offsets and times.
func Gist(text string) string { return digits.ReplaceAllString(text, "") }

// Reporting gives the connection an OnRetry that calls report with the 1st, 2nd, 4th, 8th …
// error of each kind, and with the number of errors that this call stands for.
func (c Connection) Reporting(report func(text string, count int64)) Connection {
	secrets := c.Secrets()
	var mu sync.Mutex
	seen := map[string]uint64{}
	c.OnRetry = func(err error) {
		text := secret.Scrub(err.Error(), secrets...)
		mu.Lock()
		defer mu.Unlock()
		gist := Gist(text)
		seen[gist]++
		if bits.OnesCount64(seen[gist]) == 1 {
			report(text, int64(seen[gist]+1)/2)
		}
	}
	return c
}

// IsFenced says whether an error code tells a client that another has taken its place.
func IsFenced(code int16) bool { return slices.Contains(fencing, kerr.TypedErrorForCode(code)) }

// ErrorCode is the error code in a broker's answer, as franz-go reports it, or 0.
func ErrorCode(err error) int16 {
	if answer, answered := errors.AsType[*kerr.Error](err); answered {
		return answer.Code
	}
	return 0
}

// IsRefusal says whether a broker answered with an error that asking again would not cure.
func IsRefusal(err error) bool {
	answer, answered := errors.AsType[*kerr.Error](err)
	return answered && !answer.Retriable
}
