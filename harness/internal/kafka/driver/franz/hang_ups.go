package franz

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkalab/harness/internal/kafka/driver"
)

func hungUp(e2e kgo.BrokerE2E) bool {
	return errors.Is(e2e.ReadErr, io.EOF) || errors.Is(e2e.ReadErr, syscall.ECONNRESET)
}

const (
	// TooManyHangUps is more than a broker can make while it stops or starts.
	TooManyHangUps = 8
	// HangsUp follows a request's name, once there are TooManyHangUps.
	HangsUp = "closes the connection in place of an answer, each time, though the broker answers ApiVersions"
)

// HangUps is a hook that tells a broker that hangs up on one kind of request from one that is down.
type HangUps struct {
	mu     sync.Mutex
	inARow map[kmsg.Key]int
	// greeted has the brokers that have answered a handshake since they last hung up.
	greeted map[int32]bool
}

// OnBrokerE2E makes it a kgo.HookBrokerE2E.
func (h *HangUps) OnBrokerE2E(broker kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inARow == nil {
		h.inARow, h.greeted = map[kmsg.Key]int{}, map[int32]bool{}
	}
	switch api := kmsg.Key(key); {
	case api == kmsg.ApiVersions:
		h.greeted[broker.NodeID] = e2e.Err() == nil
	case e2e.Err() == nil:
		delete(h.inARow, api)
	case hungUp(e2e) && h.greeted[broker.NodeID]:
		h.inARow[api]++
		h.greeted[broker.NodeID] = false
	}
}

// InARow is how often a broker that had just answered a handshake has hung up on a request, since one was last answered.
func (h *HangUps) InARow(api kmsg.Key) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inARow[api]
}

// fatal names a request that the client would go on sending for ever, if there is one.
func (h *HangUps) fatal() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for api, hangUps := range h.inARow {
		if hangUps >= TooManyHangUps {
			delete(h.inARow, api)
			return driver.Fatal{Err: fmt.Errorf("the target's %s %s", api.Name(), HangsUp)}
		}
	}
	return nil
}
