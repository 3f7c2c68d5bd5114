package admin

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

// Description is what a cluster says of itself.
type Description struct {
	ID      string   `json:"cluster_id"`
	Brokers []Broker `json:"brokers"`
	APIs    []API    `json:"apis"`
	// Features has the level of each finalized feature, such as group.version.
	Features map[string]int16 `json:"features"`
}

// Broker is a broker that is not fenced.
type Broker struct {
	ID      int32  `json:"id"`
	Address string `json:"address"`
	Rack    string `json:"rack,omitempty"`
}

// API is a request that the cluster advertises.
type API struct {
	Key  int16  `json:"key"`
	Name string `json:"name"`
	Min  int16  `json:"min_version"`
	Max  int16  `json:"max_version"`
}

// Describe asks for the brokers, the APIs and the features.
func (c *Client) Describe(ctx context.Context) (Description, error) {
	layout, err := metadata(ctx, c.kafka)
	if err != nil {
		return Description{}, err
	}
	d := Description{ID: orEmpty(layout.ClusterID), Features: map[string]int16{}}
	for _, b := range layout.Brokers {
		d.Brokers = append(d.Brokers, Broker{ID: b.NodeID, Address: net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))), Rack: orEmpty(b.Rack)})
	}
	slices.SortFunc(d.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })

	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = driver.ClientID, "1"
	versions, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return Description{}, err
	}
	for _, api := range versions.ApiKeys {
		d.APIs = append(d.APIs, API{Key: api.ApiKey, Name: kmsg.NameForKey(api.ApiKey), Min: api.MinVersion, Max: api.MaxVersion})
	}
	slices.SortFunc(d.APIs, func(a, b API) int { return cmp.Compare(a.Key, b.Key) })
	for _, feature := range versions.FinalizedFeatures {
		d.Features[feature.Name] = feature.MaxVersionLevel
	}
	return d, kerr.ErrorForCode(versions.ErrorCode)
}

// Missing names those of the APIs that the cluster does not advertise.
func (d Description) Missing(keys ...kmsg.Key) []string {
	var missing []string
	for _, key := range keys {
		if !slices.ContainsFunc(d.APIs, func(api API) bool { return api.Key == key.Int16() }) {
			missing = append(missing, key.Name())
		}
	}
	return missing
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
