package jvm

import (
	"fmt"
	"maps"
	"strings"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/local"
)

// The listeners' names.
const (
	forClients     = "CLIENT"
	forTLSClients  = "SECURE"
	forPeers       = "PEER"
	forControllers = "CONTROLLER"
)

func (c *Cluster) listeners(n cluster.Node) []local.Listener {
	var listeners []local.Listener
	if n.Broker {
		listeners = append(listeners, local.Listener{Name: forClients, Use: local.ForClients}, local.Listener{Name: forPeers, Use: local.ForPeers})
	}
	if n.Broker && c.plan.tls {
		listeners = append(listeners, local.Listener{Name: forTLSClients, Use: local.Direct})
	}
	if n.Controller {
		listeners = append(listeners, local.Listener{Name: forControllers, Use: local.ForPeers})
	}
	return listeners
}

// settingsOf is a node's whole configuration.
func (c *Cluster) settingsOf(n *local.Node, all []*local.Node) map[string]string {
	var bound, advertised, voters []string
	for _, listener := range c.listeners(n.Node) {
		ports := n.Ports[listener.Name]
		bound = append(bound, listener.Name+"://"+cluster.Address(ports.Bound))
		advertised = append(advertised, listener.Name+"://"+cluster.Address(ports.Advertised))
	}
	for _, other := range all {
		if other.Controller {
			voters = append(voters, fmt.Sprintf("%d@%s", other.ID, cluster.Address(other.Ports[forControllers].Advertised)))
		}
	}
	settings := map[string]string{
		"node.id":       fmt.Sprint(n.ID),
		"process.roles": n.Roles(),
		"broker.rack":   n.Rack(),
		"listeners":     strings.Join(bound, ","),
		// The controller's too, or Raft's followers would learn the way around the proxy.
		"advertised.listeners":           strings.Join(advertised, ","),
		"controller.quorum.voters":       strings.Join(voters, ","),
		"listener.security.protocol.map": "CLIENT:PLAINTEXT,SECURE:SSL,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"inter.broker.listener.name":     forPeers,
		"controller.listener.names":      forControllers,
		"log.dirs":                       local.DataDir,
	}
	if c.plan.tls {
		maps.Copy(settings, map[string]string{"ssl.keystore.type": "PEM", "ssl.keystore.certificate.chain": c.encrypted.TLS.CA, "ssl.keystore.key": c.key})
	}
	maps.Copy(settings, c.plan.settings)
	return settings
}
