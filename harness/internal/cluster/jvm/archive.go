package jvm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/jdk"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/internal/kafka/driver/franz"
)

// classArchive returns a class-data archive for these jars and this Java, which
// takes a third off every boot. It makes one, once, by booting a single node,
// using it and stopping it. The result is empty for a Java that cannot make one.
func (b *Backend) classArchive(ctx context.Context) (string, error) {
	dir, err := home.Dir("archives")
	if err != nil {
		return "", err
	}
	// Java ignores an archive whose jars were touched since, so the folder's time counts too.
	libs, err := os.Stat(b.jars.dir)
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(nil, b.java, b.jars.dir, b.jars.digest, cluster.JavaFlags, libs.ModTime().UnixNano()))
	path := filepath.Join(dir, fmt.Sprintf("%s-%x.jsa", b.jars.version, key[:8]))
	unlock, err := home.Lock(ctx, path+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()

	// Java maps an archive without checking it, and crashes on one that is damaged.
	if damage := jdk.CheckSeal(path); damage != nil {
		if !errors.Is(damage, fs.ErrNotExist) {
			b.options.Log(damage.Error())
		}
		b.options.Log("making a class archive that speeds up later boots, once")
		if err := b.train(ctx, path); err != nil {
			return "", err
		}
		if err := jdk.Seal(path); err != nil {
			return "", err
		}
	}
	archive, err := os.Stat(path)
	if err != nil || archive.Size() == 0 {
		return "", err
	}
	return path, nil
}

// train writes the archive, or an empty file if this Java cannot make one.
func (b *Backend) train(ctx context.Context, path string) error {
	partial := path + ".partial"
	flag := "-XX:ArchiveClassesAtExit=" + partial
	if trial := b.command("", cluster.JavaFlags, flag, "-version").Cmd(); trial.Run() != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx) // Ctrl-C reaches Java too.
		}
		return renameio.WriteFile(path, nil, 0o600) // An empty file says not to try again.
	}
	c, err := b.boot(ctx, blueprint{
		nodes:    cluster.Single.Nodes(),
		settings: map[string]string{"offsets.topic.replication.factor": "1", "offsets.topic.num.partitions": "1", "group.initial.rebalance.delay.ms": "0"},
		flags:    append([]string{flag}, cluster.JavaFlags...),
	})
	if err != nil {
		return err
	}
	if err := errors.Join(exercise(ctx, c.Connection()), c.Do(ctx, cluster.Stop, 1), c.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial, path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return renameio.WriteFile(path, nil, 0o600)
}

// exercise takes one record through a group, so that the archive also has the classes that serve clients.
func exercise(ctx context.Context, connection driver.Connection) error {
	const name = "training"
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	client, err := franz.NewClient(connection, kgo.AllowAutoTopicCreation(), kgo.ConsumerGroup(name), kgo.ConsumeTopics(name))
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.ProduceSync(ctx, &kgo.Record{Topic: name}).FirstErr(); err != nil {
		return err
	}
	if err := client.CommitRecords(ctx, client.PollFetches(ctx).Records()...); err != nil {
		return err
	}
	_, err = kadm.NewClient(client).DeleteTopics(ctx, name)
	return err
}
