package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// handshakeTimeout ends a handshake that the broker neither answers nor hangs up on.
const handshakeTimeout = 10 * time.Second

// Fallback is an older handshake, for a target that mishandles the one that franz-go opens with.
type Fallback struct {
	// Version is the version of ApiVersions that works.
	Version int16 `json:"version"`
	// Cause is what went wrong with franz-go's own.
	Cause string `json:"cause"`
}

func (f Fallback) String() string {
	return fmt.Sprintf("franz-go cannot connect as it comes, because the target mishandles its ApiVersions request (%s); "+
		"the lab limits that request to version %d, as an application must with kgo.MaxVersions", f.Cause, f.Version)
}

// negotiate finds a handshake that works, and reads the feature levels from it.
func (c *Client) negotiate(ctx context.Context, d *Description) error {
	direct := c.connection
	direct.Bootstrap = []string{d.Brokers[0].Address}
	direct.Handshake = nil
	versions, err := shakeHands(ctx, direct, d.Brokers[0].ID)
	// Version 3 is the oldest that tells the features.
	for _, older := range []int16{3, 0} {
		if err == nil {
			break
		}
		if d.Fallback == nil {
			d.Fallback = &Fallback{Cause: err.Error()}
		}
		d.Fallback.Version, direct.Handshake = older, &older
		versions, err = shakeHands(ctx, direct, d.Brokers[0].ID)
	}
	if err != nil {
		return fmt.Errorf("ApiVersions to broker %d: %w", d.Brokers[0].ID, err)
	}
	for _, feature := range versions.FinalizedFeatures {
		d.Features[feature.Name] = feature.MaxVersionLevel
	}
	return nil
}

// shakeHands asks a broker as a seed, and again by its id: only then does franz-go fill in all of its request.
func shakeHands(ctx context.Context, direct driver.Connection, broker int32) (*kmsg.ApiVersionsResponse, error) {
	client, err := franz.NewOrdinaryClient(direct)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	request := versionsRequest()
	versions, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err == nil {
		versions, err = request.RequestWith(ctx, client.Broker(int(broker)))
	}
	switch {
	case errors.Is(err, io.EOF): // franz-go's own words blame TLS.
		return nil, errors.New("it closes the connection")
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errors.New("it does not answer")
	}
	return versions, err
}

func versionsRequest() *kmsg.ApiVersionsRequest {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = driver.ClientID, "1"
	return request
}
