package local

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"kafkalab/harness/internal/base/await"
	"kafkalab/harness/internal/base/disk"
	"kafkalab/harness/internal/cluster"
)

// randomFraction is from 0 to under 1. It differs from node to node, and from one fault to the next.
func (n *Node) randomFraction(seed int64) float64 {
	return rand.New(rand.NewPCG(uint64(seed), uint64(n.ID)<<32|n.alterations)).Float64()
}

func (c *Cluster) cutPower(order cluster.Order) (dropped int64, text string, _ error) {
	n, err := c.begin(order)
	if err == nil {
		dropped, err = n.disk.DropUnsynced(n.randomFraction(order.Seed))
	}
	if errors.Is(err, disk.ErrBlind) {
		err = fmt.Errorf("%w: %w", cluster.ErrCannot, err)
	}
	return dropped, fmt.Sprintf("lost %s that it had not synced", humanize.Bytes(uint64(dropped))), err
}

// wipeDisk leaves the node as it was before its first start, with the command that it has now.
func (c *Cluster) wipeDisk(ctx context.Context, order cluster.Order) error {
	n, err := c.begin(order)
	if err != nil {
		return err
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	if err := errors.Join(os.RemoveAll(n.Dir), os.Mkdir(n.Dir, 0o700)); err != nil {
		return err
	}
	c.mu.Lock()
	all := slices.Clone(c.nodes)
	c.mu.Unlock()
	return c.plan.Install(ctx, []*Node{n}, all)
}

var segmentName = regexp.MustCompile(`^\d{20}\.log$`)

// corruptLog inverts one byte in the newest segment of each partition. It spares Kafka's own topics.
func (c *Cluster) corruptLog(order cluster.Order) (string, error) {
	n, err := c.begin(order)
	if err != nil {
		return "", err
	}
	// A cluster file chooses how deep the logs lie. The walk is sorted, and a segment is named after its first offset.
	newest, sizes := map[string]string{}, map[string]int64{}
	err = filepath.Walk(filepath.Join(n.Dir, DataDir), func(path string, info fs.FileInfo, err error) error {
		partition := filepath.Dir(path)
		if err == nil && segmentName.MatchString(info.Name()) && info.Size() > 0 && !strings.HasPrefix(filepath.Base(partition), "__") {
			newest[partition], sizes[partition] = path, info.Size()
		}
		return err
	})
	for partition, segment := range newest {
		err = errors.Join(err, damage(segment, int64(n.randomFraction(order.Seed)*float64(sizes[partition]))))
	}
	if err == nil && len(newest) == 0 {
		err = fmt.Errorf("%w: node %d has no records in files like Kafka's; it is stopped now", cluster.ErrMissed, n.ID)
	}
	return "has a damaged byte in " + english.Plural(len(newest), "partition", ""), err
}

// damage inverts a byte, or the next one that its batch's checksum protects. Kafka cannot tell damage
// to a batch's offset or leader epoch: it serves the batch as it is, or does not start.
func damage(segment string, at int64) error {
	const lengthAt, lengthEnd, checksumAt = 8, 12, 17
	file, err := os.OpenFile(segment, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	header := make([]byte, checksumAt+1)
	for batch := int64(0); batch <= at; batch += lengthEnd + int64(binary.BigEndian.Uint32(header[lengthAt:])) {
		if _, err := file.ReadAt(header, batch); err != nil {
			break // A kill has torn it.
		}
		at = max(at, batch+checksumAt)
	}
	one := []byte{0}
	if _, err = file.ReadAt(one, at); err == nil {
		_, err = file.WriteAt([]byte{^one[0]}, at)
	}
	return errors.Join(err, file.Close())
}

// Even an idle Kafka writes a checkpoint every 5 s.
const writesWithin = 15 * time.Second

func (c *Cluster) fillDisk(ctx context.Context, order cluster.Order) error {
	n, err := c.begin(order)
	if err != nil {
		return err
	}
	return await.Until(ctx, writesWithin, func(context.Context) error {
		if n.disk.Refused() == 0 {
			return fmt.Errorf("%w: in %v, node %d has written nothing", cluster.ErrMissed, writesWithin, n.ID)
		}
		return nil
	})
}

// exitsWithin is how long a broker may take to give up on a full disk.
const exitsWithin = 10 * time.Second

// letExit comes before healing. A broker that is about to die of its full disk would look as if it needed no start.
func (c *Cluster) letExit(ctx context.Context, id int32) {
	if n, err := c.node(id); err == nil && n.State == cluster.DiskFull {
		_ = await.Until(ctx, exitsWithin, func(context.Context) error { // Some brokers live on.
			if !n.child.Exited() {
				return errors.New("it runs")
			}
			return nil
		})
	}
}
