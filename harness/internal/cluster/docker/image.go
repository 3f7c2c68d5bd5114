package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/pkg/jsonmessage"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

// ensureImage returns the image's id.
func (b *Backend) ensureImage(ctx context.Context) (string, error) {
	found, err := b.engine.ImageInspect(ctx, b.image)
	if errdefs.IsNotFound(err) {
		b.options.Log("pulling " + b.image + ", once")
		if err = b.pull(ctx); err == nil {
			found, err = b.engine.ImageInspect(ctx, b.image)
		}
	}
	if err != nil {
		return "", fmt.Errorf("could not get the image %s: check its name and the network, or pass --image with one that you have.\nDocker says: %w", b.image, err)
	}
	return found.ID, nil
}

// pull tries once. Offline, testcontainers would retry in silence for a quarter of an hour.
func (b *Backend) pull(ctx context.Context) error {
	var options image.PullOptions
	// Having no login for the registry is an error too, and public images need none.
	if _, login, err := testcontainers.DockerImageAuth(ctx, b.image); err == nil {
		options.RegistryAuth, err = registry.EncodeAuthConfig(registry.AuthConfig{
			Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken,
		})
		if err != nil {
			return err
		}
	}
	progress, err := b.engine.ImagePull(ctx, b.image, options)
	if err != nil {
		return err
	}
	defer progress.Close()
	return jsonmessage.DisplayJSONMessagesStream(progress, io.Discard, 0, false, nil)
}

const libs = "/opt/kafka/libs"

// dfLine has the free kilobytes in the output of df -Pk.
var dfLine = regexp.MustCompile(`(?m)^\S+ +\d+ +\d+ +(\d+) +\d+% `)

// freeBytesIn is the room on the engine's disk, which may be in a virtual machine. It is zero if that is not told.
func freeBytesIn(listing []byte) uint64 {
	found := dfLine.FindSubmatch(listing)
	if found == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseUint(string(found[1]), 10, 54)
	return kilobytes << 10
}

// lookInside lists the image's jars, and its disk.
func (b *Backend) lookInside(ctx context.Context) ([]byte, error) {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	lister, err := testcontainers.Run(ctx, b.image,
		testcontainers.WithEntrypoint("sh"), testcontainers.WithCmd("-c", "ls "+libs+"; df -Pk /"), testcontainers.WithWaitStrategy(wait.ForExit()),
		testcontainers.WithLabels(map[string]string{label: "ls"}), withoutNetwork())
	var listing []byte
	if err == nil {
		listing, err = readLog(ctx, b.engine, lister.ID, "all")
	}
	return listing, errors.Join(err, testcontainers.TerminateContainer(lister))
}
