package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/kafka/admin"
)

const (
	mostBoots = 3
	// Under leastRoom, brokers are about to fail in ways that a verdict would blame on Kafka.
	leastRoom, roomToBoot = 16 << 20, 64 << 20
)

// boot starts over on other ports if one is taken. Java cannot be handed a
// socket, so any program may take a port in the seconds before a node binds it.
func (b *Backend) boot(ctx context.Context, plan blueprint) (*Cluster, error) {
	for boots := 1; ; boots++ {
		c, err := b.bootOnce(ctx, plan)
		switch {
		case !errors.Is(err, syscall.EADDRINUSE):
			return c, err
		case boots == mostBoots:
			return nil, fmt.Errorf("%w, in each of %d boots; stop whatever takes ports from 20000 to 29999", err, boots)
		}
		b.options.Log(fmt.Sprintf("%v; booting again on other ports", err))
	}
}

func (b *Backend) bootOnce(ctx context.Context, plan blueprint) (*Cluster, error) {
	parent, err := home.Dir("clusters")
	if err != nil {
		return nil, err
	}
	if err := requireRoom(parent, roomToBoot); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	family, err := process.NewFamily(dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	c := &Cluster{backend: b, plan: plan, dir: dir, family: family}
	if err := c.bringUp(ctx); err != nil {
		if ctx.Err() == nil && !errors.Is(err, syscall.EADDRINUSE) {
			err = cmp.Or(c.brokenGround(), err)
		}
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// brokenGround looks for the causes of a failed boot that Java's words would hide.
func (c *Cluster) brokenGround() error {
	if err := damagedJar(c.backend.jars.dir); err != nil {
		return fmt.Errorf("in %s, %w; replace the folder with a fresh copy of Kafka", c.backend.jars.dir, err)
	}
	return requireRoom(filepath.Dir(c.dir), leastRoom)
}

func requireRoom(dir string, need uint64) error { return home.RequireRoom(dir, need, "KAFKALAB_HOME") }

func (c *Cluster) bringUp(ctx context.Context) error {
	if err := c.wire(); err != nil {
		return err
	}
	if err := c.format(ctx); err != nil {
		return err
	}
	for _, n := range c.nodes {
		if err := c.start(n); err != nil {
			return err
		}
	}
	return admin.AwaitBoot(ctx, c.Connection(), c.Check)
}

// command runs Java in a node's folder, with Kafka on the class path.
func (b *Backend) command(dir string, tuning []string, args ...string) *exec.Cmd {
	flags := []string{
		"-cp", filepath.Join(b.jars.dir, "*"), "-Xms256m", "-Xmx512m",
		"-Dlog4j2.configurationFile=" + loggingFile, "-Dlog4j2.disable.jmx=true",
		"-Djava.awt.headless=true", "-Djava.net.preferIPv4Stack=true",
		// Verifying Apache's own classes again takes a tenth of a short-lived broker's CPU time.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
		// A killed JVM would leave its counters and unpacked codecs in /tmp.
		"-XX:-UsePerfData", "-Djava.io.tmpdir=.",
	}
	if b.archive != "" {
		flags = append(flags, "-XX:SharedArchiveFile="+b.archive)
	}
	cmd := exec.Command(b.java.path, slices.Concat(flags, tuning, args)...)
	cmd.Dir, cmd.Env = dir, javaEnvironment()
	return cmd
}
