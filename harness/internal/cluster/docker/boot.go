package docker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	tcnetwork "github.com/testcontainers/testcontainers-go/network"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/admin"
)

// label is on every container and network that the lab makes.
const label = "kafkalab.cluster"

// engineTimeout allows for the first pull of the reaper's image.
const engineTimeout = 2 * time.Minute

// uninterruptible is a context that only engineTimeout ends. The engine finishes a
// request that its client has given up, and the lab would not learn what to remove.
func uninterruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
}

// Open boots a cluster.
func (b *Backend) Open(ctx context.Context, layout cluster.Layout) (cluster.Cluster, error) {
	c := &Cluster{engine: b.engine, name: fmt.Sprintf("kafkalab-%08x", rand.Uint32())}
	err := c.create(ctx, b, layout.Topology.Nodes())
	if err == nil {
		err = admin.AwaitBoot(ctx, c.Connection(), c.Check)
	}
	if err != nil {
		return nil, errors.Join(explainReaper(err), c.Close())
	}
	return c, nil
}

func (c *Cluster) create(ctx context.Context, b *Backend, nodes []cluster.Node) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	if err := c.createNetworks(ctx); err != nil {
		return err
	}
	for _, described := range nodes {
		if described.Broker {
			port, err := c.ports.Reserve()
			if err != nil {
				return err
			}
			described.Address = cluster.Address(port)
		}
		described.State = cluster.Running
		c.nodes = append(c.nodes, &node{Node: described})
	}
	return c.eachNode(func(n *node) (err error) {
		n.container, err = testcontainers.Run(ctx, b.image, append(c.placement(n),
			testcontainers.WithEnv(environment(n.Node, nodes, c.subnet, b.variables)))...)
		return err
	})
}

// eachNode works on all the nodes at once.
func (c *Cluster) eachNode(work func(*node) error) error {
	errs := make([]error, len(c.nodes))
	var working sync.WaitGroup
	for i, n := range c.nodes {
		working.Go(func() { errs[i] = work(n) })
	}
	working.Wait()
	return errors.Join(errs...)
}

// createNetworks makes two, because a container that leaves the network of its
// published port loses the port. Leaving the peers' network cuts only the peers.
func (c *Cluster) createNetworks(ctx context.Context) (err error) {
	labels := tcnetwork.WithLabels(map[string]string{label: c.name})
	if c.clients, err = tcnetwork.New(ctx, labels); err != nil {
		return err
	}
	const tries = 5
	for range tries {
		c.subnet = randomSubnet()
		c.peers, err = tcnetwork.New(ctx, labels, tcnetwork.WithInternal(), tcnetwork.WithIPAM(&network.IPAM{Config: []network.IPAMConfig{{Subnet: c.subnet}}}))
		if err == nil || !strings.Contains(err.Error(), "overlaps") {
			break
		}
	}
	return err
}

// randomSubnet lies in 198.19.0.0/17, which is set aside for benchmarks and not routed.
// Docker allows fixed addresses only in a subnet that its user chose.
func randomSubnet() netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 19, byte(rand.N(128)), byte(16 * rand.N(16))}), 28)
}

// placement puts a node's container on both networks, and its port on loopback.
func (c *Cluster) placement(n *node) []testcontainers.ContainerCustomizer {
	port := network.MustParsePort(fmt.Sprint(clientPort, "/tcp"))
	// testcontainers publishes whatever the image exposes, by default on every interface.
	binding := network.PortBinding{HostIP: netip.MustParseAddr(cluster.Loopback)}
	if n.Broker {
		// A port that Docker chose would change with each restart.
		binding.HostPort = fmt.Sprint(netip.MustParseAddrPort(n.Address).Port())
	}
	return []testcontainers.ContainerCustomizer{
		testcontainers.WithName(fmt.Sprint(c.name, "-", n.ID)),
		testcontainers.WithLabels(map[string]string{label: c.name}),
		testcontainers.WithExposedPorts(port.String()),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{port: {binding}}
			// As process 1, the image's start-up script would ignore SIGTERM.
			host.Init = new(true)
		}),
		tcnetwork.WithNetwork(nil, c.clients),
		testcontainers.WithAdditionalLifecycleHooks(testcontainers.ContainerLifecycleHooks{
			PreStarts: []testcontainers.ContainerHook{func(ctx context.Context, created testcontainers.Container) error {
				return c.joinPeers(ctx, n.ID, created.GetContainerID())
			}},
		}),
	}
}

func withoutNetwork() testcontainers.ContainerCustomizer {
	return testcontainers.WithHostConfigModifier(func(host *container.HostConfig) { host.NetworkMode = "none" })
}

func explainReaper(err error) error {
	if err != nil && strings.Contains(err.Error(), "reaper") {
		return fmt.Errorf("%w; if testcontainers' reaper cannot run here, set TESTCONTAINERS_RYUK_DISABLED=true", err)
	}
	return err
}
