package admin

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

// Lack is something that an experiment needs and the target does not offer. It makes a skip.
type Lack = driver.Lack

// Defect is an answer that Kafka never gives, not even during a fault. As an
// error it makes a fail. Where the truth can be had another way, it is only noted: see OnDefect.
type Defect struct {
	Request kmsg.Key
	// Problem goes on from the request's name: "ListOffsets" "gives the end 1, and …".
	Problem string
}

func (d Defect) Error() string { return "the target's " + d.Request.Name() + " " + d.Problem }

// Final ends any wait.
func (Defect) Final() {}

func defect(request kmsg.Key, format string, args ...any) Defect {
	return Defect{request, fmt.Sprintf(format, args...)}
}

type defectListener struct{}

// OnDefect gives a context whose requests tell hear of each defect that they work around.
func OnDefect(ctx context.Context, hear func(Defect)) context.Context {
	return context.WithValue(ctx, defectListener{}, hear)
}

// Note tells the context's listener, if it has one, of a defect that was worked around.
func Note(ctx context.Context, d Defect) {
	if hear, ok := ctx.Value(defectListener{}).(func(Defect)); ok {
		hear(d)
	}
}

// quote adds the broker's own message, which is often the only place with the reason.
func quote(err error, message string) error {
	if err == nil || message == "" {
		return err
	}
	return fmt.Errorf("%w The broker says: %q", err, message)
}
