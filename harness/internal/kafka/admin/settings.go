package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// BrokerSettings is a broker's effective configuration, without its sensitive values.
func (c *Client) BrokerSettings(ctx context.Context, id int32) (map[string]string, error) {
	return settingsOf(ask(c, kmsg.DescribeConfigs, func() (kadm.ResourceConfigs, error) {
		return c.kadm.DescribeBrokerConfigs(ctx, id)
	}))
}

// Defaults has those of a broker's settings that nobody has set, without the sensitive ones.
func (c *Client) Defaults(ctx context.Context, broker int32) (map[string]string, error) {
	resources, err := c.kadm.DescribeBrokerConfigs(ctx, broker)
	for i := range resources {
		resources[i].Configs = slices.DeleteFunc(resources[i].Configs, func(config kadm.Config) bool { return config.Source != kmsg.ConfigSourceDefaultConfig })
	}
	return settingsOf(resources, err)
}

// TopicSettings is a topic's effective configuration.
func (c *Client) TopicSettings(ctx context.Context, name string) (map[string]string, error) {
	return settingsOf(ask(c, kmsg.DescribeConfigs, func() (kadm.ResourceConfigs, error) {
		return c.kadm.DescribeTopicConfigs(ctx, name)
	}))
}

func settingsOf(resources kadm.ResourceConfigs, err error) (map[string]string, error) {
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, resource := range resources {
		if resource.Err != nil {
			return nil, quote(resource.Err, resource.ErrMessage)
		}
		for _, config := range resource.Configs {
			if config.Value != nil && !config.Sensitive {
				settings[config.Key] = *config.Value
			}
		}
	}
	return settings, nil
}

// SetForBroker changes a dynamic broker setting. It is not for someone else's cluster.
func (c *Client) SetForBroker(ctx context.Context, broker int32, key, value string) error {
	return alterError(c.kadm.AlterBrokerConfigs(ctx, []kadm.AlterConfig{{Op: kadm.SetConfig, Name: key, Value: &value}}, broker))
}

// SetTopicSetting changes one setting of a topic.
func (c *Client) SetTopicSetting(ctx context.Context, name, key, value string) error {
	return alterError(ask(c, kmsg.IncrementalAlterConfigs, func() (kadm.AlterConfigsResponses, error) {
		return c.kadm.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Op: kadm.SetConfig, Name: key, Value: &value}}, name)
	}))
}

// alterError joins a request's error with the refusals in its answer.
func alterError(responses kadm.AlterConfigsResponses, err error) error {
	for _, response := range responses {
		err = errors.Join(err, quote(response.Err, response.ErrMessage))
	}
	return err
}

// SetGroupSetting changes one setting of a group, which need not exist yet.
func (c *Client) SetGroupSetting(ctx context.Context, group, key, value string) error {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}},
	}}
	response, err := request.RequestWith(ctx, c.cluster())
	if err != nil {
		return err
	}
	for _, resource := range response.Resources {
		err = errors.Join(err, quote(kerr.ErrorForCode(resource.ErrorCode), orEmpty(resource.ErrorMessage)))
	}
	return err
}
