package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kafkalab/harness/internal/base/disk"
	"kafkalab/harness/internal/base/process"
	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/kafka/proxy"
)

// Node is what a plan's Install sees of a node.
type Node struct {
	// State is what the lab asked for; snapshot adds what really happened.
	cluster.Node
	// Dir is the node's own folder, which starts empty and ends with the cluster.
	Dir string
	// Ports are by their listener's name.
	Ports map[string]Ports
	// Command stays in the foreground for as long as the node runs.
	Command Command
	// Secrets are hidden wherever the node's log is shown or saved.
	Secrets []secret.Text

	child *process.Child
	// isolation is nil unless the node is cut off from the others.
	isolation *proxy.Impairment
	// disk is nil unless the plan watches disks.
	disk *disk.Disk
	// fakeClock means that it starts with libfaketime.
	fakeClock bool
	// alterations counts those that it has undergone. After any, it may exit by itself.
	alterations uint64
}

func (n *Node) snapshot() cluster.Node {
	now := n.Node
	switch {
	case n.child == nil:
	case !n.child.Exited():
		now.PID = n.child.PID()
	case n.State != cluster.Stopped && n.alterations > 0:
		now.State = cluster.Exited
		now.Exits++
	case n.State != cluster.Stopped:
		now.State = cluster.Crashed
	}
	return now
}

// logPath lies beside the node's folder, and so outlasts whatever happens to that.
func (n *Node) logPath() string { return n.Dir + ".log" }

// launch returns where in the log the command's output begins. The disk may be nil.
func (n *Node) launch(command Command, watched *disk.Disk) (child *process.Child, logged int64, err error) {
	log, err := os.OpenFile(n.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	before, err := log.Stat()
	if err != nil {
		return nil, 0, err
	}
	cmd := command.Cmd()
	cmd.Stdout, cmd.Stderr = log, log
	start := func() (err error) {
		child, err = process.StartGroup(cmd, filepath.Dir(n.Dir))
		return err
	}
	if watched == nil {
		err = start()
	} else {
		err = watched.Start(cmd, start)
	}
	return child, before.Size(), err
}

// Run runs a command to its end, and returns what it printed.
func (n *Node) Run(ctx context.Context, command Command) (output string, err error) {
	child, logged, err := n.launch(command, nil)
	if err != nil {
		return "", err
	}
	err = child.Wait(ctx)
	log, _ := n.readLog(logged) // How the command ended matters more.
	return string(log), err
}

func (n *Node) readLog(from int64) ([]byte, error) {
	log, err := os.ReadFile(n.logPath())
	return []byte(secret.Scrub(string(log[min(from, int64(len(log))):]), n.Secrets...)), err
}

func (n *Node) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.StopTimeout)
	defer cancel()
	if err := n.child.Terminate(ctx); err != nil {
		n.child.Kill()
		return fmt.Errorf("node %d did not finish its controlled shutdown, for which Kafka needs a controller quorum, and was killed: %w", n.ID, err)
	}
	return nil
}

func (n *Node) crashError() error {
	log, err := n.readLog(0)
	status := n.child.Status()
	if n.child.Wait(context.Background()) == nil {
		status += "; its command must stay in the foreground"
	}
	return errors.Join(cluster.CrashError(n.ID, status, log), err)
}
