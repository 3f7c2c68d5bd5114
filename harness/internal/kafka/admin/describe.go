package admin

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Description is what a cluster says of itself.
type Description struct {
	ID      string   `json:"cluster_id"`
	Brokers []Broker `json:"brokers"`
	APIs    []API    `json:"apis"`
	// Features has the level of each finalized feature, such as group.version.
	Features map[string]int16 `json:"features"`
	// Fallback is nil unless the target mishandles franz-go's handshake.
	Fallback *Fallback `json:"handshake_fallback,omitempty"`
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
	layout, err := brokerList(ctx, c.cluster())
	if err != nil {
		return Description{}, err
	}
	d := Description{ID: orEmpty(layout.ClusterID), Features: map[string]int16{}}
	for _, b := range layout.Brokers {
		d.Brokers = append(d.Brokers, Broker{ID: b.NodeID, Address: net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))), Rack: orEmpty(b.Rack)})
	}
	slices.SortFunc(d.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })

	versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, c.cluster())
	if err != nil {
		return Description{}, err
	}
	d.APIs = apisIn(versions)
	if err := kerr.ErrorForCode(versions.ErrorCode); err != nil || len(d.Brokers) == 0 {
		return d, err
	}
	if err := c.negotiate(ctx, &d); err != nil {
		return d, err
	}
	c.described.Store(&d)
	return d, nil
}

func apisIn(versions *kmsg.ApiVersionsResponse) (apis []API) {
	for _, api := range versions.ApiKeys {
		// Some brokers give the range -1 to -1 for what they lack.
		if api.MaxVersion >= max(api.MinVersion, 0) {
			apis = append(apis, API{Key: api.ApiKey, Name: kmsg.NameForKey(api.ApiKey), Min: api.MinVersion, Max: api.MaxVersion})
		}
	}
	slices.SortFunc(apis, func(a, b API) int { return cmp.Compare(a.Key, b.Key) })
	return apis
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

// UsesZooKeeper goes by the request that only a controller in ZooKeeper's time sends, and by the lack of a quorum.
func (d Description) UsesZooKeeper() bool {
	return d.Missing(kmsg.LeaderAndISR) == nil && d.Missing(kmsg.DescribeQuorum) != nil
}

// behindFeature has the APIs that Kafka lists even while it refuses them, because that feature is off.
var behindFeature = map[kmsg.Key]string{
	kmsg.ConsumerGroupHeartbeat: "group.version", kmsg.ConsumerGroupDescribe: "group.version",
	kmsg.ShareGroupHeartbeat: "share.version", kmsg.ShareGroupDescribe: "share.version", kmsg.ShareFetch: "share.version",
}

// LacksAPIs is empty if the target advertises them all, and has their features on.
func (d Description) LacksAPIs(keys ...kmsg.Key) Lack {
	if missing := d.Missing(keys...); len(missing) > 0 {
		return Lack("the target's ApiVersions does not list " + strings.Join(missing, ", "))
	}
	// Kafka leaves out a feature at level 0. Only a target that tells its metadata version is taken to do likewise.
	_, tells := d.Features["metadata.version"]
	for _, key := range keys {
		feature, gated := behindFeature[key]
		if level, told := d.Features[feature]; gated && level == 0 && (told || tells) {
			return Lack(fmt.Sprintf("the target lists %s, but its feature %s is off", key.Name(), feature))
		}
	}
	return ""
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
