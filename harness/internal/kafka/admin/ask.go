package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// ask sends one kind of request, and tells apart the errors that are the target's for good:
// an API that it does not list is a Lack, and one that it cannot answer is a Defect.
func ask[Answer any](c *Client, api kmsg.Key, send func() (Answer, error)) (answer Answer, err error) {
	if described := c.described.Load(); described != nil {
		if lack := described.LacksAPIs(api); lack != "" {
			return answer, lack
		}
	}
	for {
		before := c.hangUps.InARow(api)
		answer, err = send()
		switch hangUps := c.hangUps.InARow(api); {
		case err == nil:
			return answer, nil
		case errors.Is(err, kbin.ErrNotEnoughData):
			return answer, defect(api, "answer cannot be decoded: %v", err)
		case hangUps >= franz.TooManyHangUps:
			return answer, defect(api, "%s", franz.HangsUp)
		case hangUps > before:
			continue // Only asking again tells a broker that was going down from one that always does this.
		case driver.ErrorCode(err) != 0:
			return answer, err
		default:
			return answer, fmt.Errorf("%s: %w", api.Name(), err)
		}
	}
}

// requestor is ask for raw requests.
type requestor struct {
	client *Client
	to     kmsg.Requestor
}

func (r requestor) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return ask(r.client, kmsg.Key(request.Key()), func() (kmsg.Response, error) { return r.to.Request(ctx, request) })
}

// cluster sends each request to a broker that can answer it, and tries others if need be.
func (c *Client) cluster() kmsg.Requestor { return requestor{c, c.kafka} }

// broker sends each request to one broker, and again only if that hangs up on it.
func (c *Client) broker(id int32) kmsg.Requestor { return requestor{c, c.kafka.Broker(int(id))} }
