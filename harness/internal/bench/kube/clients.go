package kube

import (
	"errors"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
)

// clients are typed clients for one namespace, made as client-go makes its own. Importing any of
// those would link the types of every API group, and every process of the lab would pay for them.
type clients struct {
	jobs       *gentype.Client[*batch.Job]
	secrets    *gentype.Client[*core.Secret]
	pods       *gentype.ClientWithList[*core.Pod, *core.PodList]
	events     *gentype.ClientWithList[*core.Event, *core.EventList]
	parameters runtime.ParameterCodec
}

func newClients(config *rest.Config, namespace string) (*clients, error) {
	scheme := runtime.NewScheme()
	connection, err := rest.HTTPClientFor(config)
	if err = errors.Join(err, core.AddToScheme(scheme), batch.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	group := func(path string, version schema.GroupVersion) (rest.Interface, error) {
		own := *config
		own.APIPath, own.GroupVersion, own.NegotiatedSerializer = path, &version, serializer.NewCodecFactory(scheme).WithoutConversion()
		return rest.RESTClientForConfigAndClient(&own, connection)
	}
	coreGroup, errCore := group("/api", core.SchemeGroupVersion)
	batchGroup, errBatch := group("/apis", batch.SchemeGroupVersion)
	parameters := runtime.NewParameterCodec(scheme)
	return &clients{
		jobs:       gentype.NewClient("jobs", batchGroup, parameters, namespace, empty[batch.Job]),
		secrets:    gentype.NewClient("secrets", coreGroup, parameters, namespace, empty[core.Secret]),
		pods:       gentype.NewClientWithList("pods", coreGroup, parameters, namespace, empty[core.Pod], empty[core.PodList]),
		events:     gentype.NewClientWithList("events", coreGroup, parameters, namespace, empty[core.Event], empty[core.EventList]),
		parameters: parameters,
	}, errors.Join(errCore, errBatch)
}

func empty[T any]() *T { return new(T) }

func (c *clients) log(pod string, options *core.PodLogOptions) *rest.Request {
	return c.pods.GetClient().Get().Namespace(c.pods.GetNamespace()).Resource("pods").Name(pod).SubResource("log").VersionedParams(options, c.parameters)
}
