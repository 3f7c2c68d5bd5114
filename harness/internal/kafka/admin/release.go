package admin

import (
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafkalab/harness/internal/kafka/driver/franz"
)

// Release is what one broker shows of its version.
type Release struct {
	// Guess is that of GuessVersion.
	Guess string
	// APIs has each one's versions, and Features each finalized level.
	APIs, Features map[string]string
}

// ReleaseOf asks one broker, once.
func (c *Client) ReleaseOf(ctx context.Context, broker int32) (Release, error) {
	client, err := c.ordinaryClient()
	if err != nil {
		return Release{}, err
	}
	versions, err := versionsRequest().RequestWith(ctx, client.Broker(int(broker)))
	if err != nil {
		return Release{}, err
	}
	r := Release{APIs: map[string]string{}, Features: map[string]string{}}
	apis := apisIn(versions)
	for _, api := range apis {
		r.APIs[api.Name] = fmt.Sprintf("%d to %d", api.Min, api.Max)
	}
	for _, feature := range versions.FinalizedFeatures {
		r.Features[feature.Name] = fmt.Sprint(feature.MaxVersionLevel)
	}
	r.Guess = GuessVersion(apis)
	return r, kerr.ErrorForCode(versions.ErrorCode)
}

// ordinaryClient has a handshake that tells the features, which the lab's own does not.
func (c *Client) ordinaryClient() (_ *kgo.Client, err error) {
	c.ordinaryMu.Lock()
	defer c.ordinaryMu.Unlock()
	if c.ordinary == nil {
		connection := c.connection
		if d := c.described.Load(); d != nil && d.Fallback != nil {
			connection.Handshake = &d.Fallback.Version
		}
		c.ordinary, err = franz.NewOrdinaryClient(connection)
	}
	return c.ordinary, err
}

// GuessVersion compares the APIs with those of Kafka's releases: the protocol
// has no request for a broker's product or version.
func GuessVersion(apis []API) string {
	var versions kversion.Versions
	for _, api := range apis {
		versions.SetMaxKeyVersion(api.Key, api.Max)
	}
	guess := versions.VersionGuess()
	if release, exact := strings.CutPrefix(guess, "v"); exact {
		return "APIs like Kafka " + release
	}
	if release, newer := strings.CutPrefix(guess, "at least v"); newer {
		return "APIs like Kafka " + release + " or later"
	}
	// For a mix of APIs, kversion can name a release that is years off.
	return "APIs match no Kafka release exactly"
}
