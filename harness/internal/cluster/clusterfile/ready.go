package clusterfile

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

const metadataTimeout = 15 * time.Second

// awaitBoot also checks that the brokers are the file's nodes. With another id, a fault would strike the wrong
// one. With another address, clients would go around the proxy, or write to a cluster that is not the lab's.
func (f *File) awaitBoot(ctx context.Context, connection driver.Connection, alive func(context.Context) error) error {
	if err := admin.AwaitBoot(ctx, connection, alive); err != nil {
		return err
	}
	listed, err := listBrokers(ctx, connection)
	if err != nil {
		return err
	}
	ids := make([]string, len(connection.Bootstrap))
	for _, broker := range listed {
		at := slices.Index(connection.Bootstrap, cluster.Address(int(broker.Port)))
		if at < 0 || broker.Host != cluster.Loopback && broker.Host != "localhost" {
			return fmt.Errorf("broker %d tells clients to connect to %q, and the nodes are at %s; have it advertise %s:{advertised}",
				broker.NodeID, net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), strings.Join(connection.Bootstrap, ", "), cluster.Loopback)
		}
		if ids[at] != "" {
			return fmt.Errorf("brokers %s and %d both advertise %s; have each advertise its own {advertised}", ids[at], broker.NodeID, connection.Bootstrap[at])
		}
		ids[at] = fmt.Sprint(broker.NodeID)
	}
	for at, id := range f.ids {
		if ids[at] != fmt.Sprint(id) {
			return fmt.Errorf("node %d calls itself broker %s; give it {id} as its id, or write nodes: [%s]", id, ids[at], strings.Join(ids, ", "))
		}
	}
	return nil
}

// listBrokers asks a seed, so that no address that a broker advertises is dialled.
func listBrokers(ctx context.Context, connection driver.Connection) ([]kmsg.MetadataResponseBroker, error) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	client, err := franz.NewClient(connection)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // Nil would mean every topic.
	response, err := request.RequestWith(ctx, client.SeedBrokers()[0])
	if err != nil {
		return nil, fmt.Errorf("asking for the brokers: %w", err)
	}
	return response.Brokers, nil
}
