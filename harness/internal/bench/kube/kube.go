// Package kube runs a benchmark's workers as a Kubernetes Job. It is the only package that uses client-go.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/go-logr/logr"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The one login that kubectl still has built in.
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// requestTimeout is for every request but those that stream.
const requestTimeout = 30 * time.Second

// Options is what the user chose. All but Image, CPU, Memory and Note may be empty.
type Options struct {
	Kubeconfig, Context, Namespace string

	Image, CPU, Memory string
	// PodFile names YAML, which is laid over the pods' template.
	PodFile string
	// Args are the worker's, up to the path of its orders.
	Args []string
	// Note shows the user a line.
	Note func(string)
}

// Cluster launches workers in one namespace.
type Cluster struct {
	config    clientcmd.ClientConfig
	namespace string
	template  core.PodTemplateSpec
	note      func(string)

	// clients is nil until Connect.
	*clients
}

// New finds the configuration as kubectl does, or else that of the pod that the lab runs in. It sends nothing.
func New(options Options) (*Cluster, error) {
	klog.SetLogger(logr.Discard()) // All that it would log also comes back as an error.
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = options.Kubeconfig, nil
	c := &Cluster{config: clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Context}), note: options.Note}
	namespace, _, err := c.config.Namespace()
	if err != nil && !clientcmd.IsEmptyConfig(err) {
		return nil, unusable(err)
	}
	c.namespace = cmp.Or(options.Namespace, namespace, core.NamespaceDefault)
	if len(validation.IsDNS1123Label(c.namespace)) > 0 {
		return nil, fmt.Errorf("no namespace can be called %q: a name has up to 63 small letters, digits and hyphens, and no hyphen at either end; "+
			"give --namespace one from `kubectl get namespaces`", c.namespace)
	}
	c.template, err = podTemplate(options)
	return c, err
}

func unusable(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no Kubernetes cluster is configured; set KUBECONFIG, or give --kubeconfig")
	}
	return fmt.Errorf("the kubeconfig cannot be used: %w; see `kubectl config get-contexts`", err)
}

// Connect makes the clients, which Check and Launch need.
func (c *Cluster) Connect() error {
	config, err := c.config.ClientConfig()
	if err != nil {
		return unusable(err)
	}
	// The default of 5 a second would take a minute to open the most workers' logs.
	config.QPS, config.Burst, config.UserAgent, config.WarningHandler = 50, 300, "kafkalab", warnings(c.note)
	if c.clients, err = newClients(config, c.namespace); err != nil {
		return unusable(err)
	}
	return nil
}

// warnings passes on the API server's, such as that Pod Security would refuse the pods.
type warnings func(string)

func (note warnings) HandleWarningHeader(_ int, _, text string) { note("Kubernetes warns: " + text) }

// CanReach refuses the addresses that, in a pod, mean the pod itself.
func (*Cluster) CanReach(addresses ...string) error {
	for _, address := range addresses {
		host, _, _ := net.SplitHostPort(address)
		host = strings.TrimSuffix(strings.ToLower(host), ".")
		ip, err := netip.ParseAddr(host)
		if host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
			return fmt.Errorf("pods cannot reach a broker at %s, which in a pod is the pod itself; "+
				"the bootstrap servers, and the brokers' advertised.listeners, must have addresses that both pods and the lab can reach", address)
		}
	}
	return nil
}
