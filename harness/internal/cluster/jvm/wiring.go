package jvm

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/proxy"
)

// The listeners' names.
const (
	forClients     = "CLIENT"
	forTLSClients  = "SECURE"
	forPeers       = "PEER"
	forControllers = "CONTROLLER"
)

// wire gives each node its ports and writes its configuration.
func (c *Cluster) wire() error {
	common := map[string]string{
		"listener.security.protocol.map": "CLIENT:PLAINTEXT,SECURE:SSL,PEER:PLAINTEXT,CONTROLLER:PLAINTEXT",
		"inter.broker.listener.name":     forPeers,
		"controller.listener.names":      forControllers,
		"log.dirs":                       dataDir,
	}
	if c.plan.proxied {
		c.proxy = proxy.New(func(err error) { c.proxyBroke.CompareAndSwap(nil, &err) })
	}
	if c.plan.tls {
		certificate, key, err := selfSigned()
		if err != nil {
			return err
		}
		c.encrypted.TLS = &driver.TLS{CA: certificate}
		maps.Copy(common, map[string]string{"ssl.keystore.type": "PEM", "ssl.keystore.certificate.chain": certificate, "ssl.keystore.key": key})
	}

	bound, advertised := map[int32][]string{}, map[int32][]string{}
	var voters []string
	for _, described := range c.plan.nodes {
		n := &node{Node: described, dir: filepath.Join(c.dir, fmt.Sprint("node-", described.ID))}
		n.State = cluster.Stopped
		c.nodes = append(c.nodes, n)
		for _, name := range c.listenersOf(described) {
			own, front, err := c.reserve(n.ID, name)
			if err != nil {
				return err
			}
			bound[n.ID], advertised[n.ID] = append(bound[n.ID], name+"://"+own), append(advertised[n.ID], name+"://"+front)
			switch name {
			case forClients:
				n.Address = front
			case forTLSClients:
				c.encrypted.Bootstrap = append(c.encrypted.Bootstrap, front)
			case forControllers:
				voters = append(voters, fmt.Sprintf("%d@%s", n.ID, front))
			}
		}
	}
	for _, n := range c.nodes {
		settings := map[string]string{
			"node.id":       fmt.Sprint(n.ID),
			"process.roles": n.Roles(),
			"broker.rack":   n.Rack(),
			"listeners":     strings.Join(bound[n.ID], ","),
			// The controller's too, or Raft's followers would learn the way around the proxy.
			"advertised.listeners":     strings.Join(advertised[n.ID], ","),
			"controller.quorum.voters": strings.Join(voters, ","),
		}
		maps.Copy(settings, common)
		maps.Copy(settings, c.plan.settings)
		if err := n.writeConfig(settings); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) listenersOf(n cluster.Node) []string {
	var names []string
	if n.Broker {
		names = append(names, forClients, forPeers)
	}
	if n.Broker && c.plan.tls {
		names = append(names, forTLSClients)
	}
	if n.Controller {
		names = append(names, forControllers)
	}
	return names
}

// reserve returns where a node binds a listener, and where others reach it.
func (c *Cluster) reserve(id int32, listener string) (own, front string, err error) {
	port, err := c.ports.Reserve()
	own = cluster.Address(port)
	if err != nil || c.proxy == nil || listener == forTLSClients {
		return own, own, err
	}
	if port, err = c.ports.Reserve(); err != nil {
		return "", "", err
	}
	front, err = c.proxy.Listen(cluster.Address(port), proxy.Route{Node: proxy.End(id), Address: own, ForPeers: listener != forClients})
	return own, front, err
}
