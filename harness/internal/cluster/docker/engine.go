package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/docker/docker/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"kafkalab/harness/internal/cluster/docker/noscan"
)

func init() { noscan.End() }

// With no engine there is no socket, which shows at once. These limit the wait for one that hangs.
const (
	pingTimeout   = 3 * time.Second
	searchTimeout = 10 * time.Second
)

const socketOverride = "TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE"

// ErrNoEngine is in Prepare's error if Docker cannot be used.
var ErrNoEngine = errors.New("no Docker engine answers")

// connect returns a client for the engine that testcontainers will use.
func connect(ctx context.Context) (*client.Client, error) {
	host, err := findEngine(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (%w); start Docker, or point DOCKER_HOST at its socket", ErrNoEngine, err)
	}
	if !isLocal(host) {
		return nil, fmt.Errorf("the Docker engine at %s is on another machine, and the brokers listen only on its loopback; point DOCKER_HOST at one on this machine", host)
	}
	// The reaper mounts the engine's socket, which has another path inside Colima's virtual machine.
	if strings.Contains(host, "colima/") && os.Getenv(socketOverride) == "" {
		if err := os.Setenv(socketOverride, "/var/run/docker.sock"); err != nil {
			return nil, err
		}
	}
	return client.NewClientWithOpts(client.FromEnv, client.WithHost(host), client.WithAPIVersionNegotiation())
}

func findEngine(ctx context.Context) (string, error) {
	// testcontainers would pass over a DOCKER_HOST that is down, and use another engine.
	if named := os.Getenv(client.EnvOverrideHost); named != "" {
		if !isLocal(named) {
			return named, nil
		}
		if err := ping(ctx); err != nil {
			return "", err
		}
	}
	log.SetDefault(log.NewNoopLogger())
	// By default, labs that were started from one shell share a reaper, which waits for the last of them.
	if err := os.Setenv("TESTCONTAINERS_SESSION_ID", "kafkalab-"+rand.Text()); err != nil {
		return "", err
	}

	var found *testcontainers.DockerClient
	searched := make(chan error, 1)
	go func() {
		// testcontainers panics if its context ends at the wrong moment.
		var err error
		found, err = testcontainers.NewDockerClientWithOpts(context.WithoutCancel(ctx))
		searched <- err
	}()
	select {
	case err := <-searched:
		if err != nil {
			return "", err
		}
		return found.DaemonHost(), found.Close()
	case <-time.After(searchTimeout):
		return "", fmt.Errorf("waited %v", searchTimeout)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	engine, err := client.NewClientWithOpts(client.FromEnv)
	if err != nil {
		return err
	}
	defer engine.Close()
	_, err = engine.Ping(ctx)
	return err
}

func isLocal(host string) bool {
	address, err := url.Parse(host)
	return err != nil || address.Hostname() == "" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

func reaperIsOff() bool { return testcontainers.ReadConfig().Config.RyukDisabled }
