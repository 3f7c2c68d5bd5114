// Package keeper holds a cluster that outlives `kafkalab up`.
//
// A detached process, the keeper, owns the cluster and takes orders on a Unix
// socket. No process id is ever stored, so none can go stale, and a keeper that
// is killed takes its brokers with it.
package keeper

import (
	"errors"
	"os"
	"path/filepath"

	"kafkalab/harness/internal/base/home"
	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/internal/cluster/clusterfile"
	"kafkalab/harness/internal/cluster/jvm"
	"kafkalab/harness/internal/kafka/driver"
)

// ErrDown means that no cluster is up.
var ErrDown = errors.New("no cluster is up; start one with `kafkalab up`")

// The files in the home's "up" folder.
const (
	// keeperLock is held by the keeper for as long as it lives.
	keeperLock = "keeper.lock"
	// runLock is held by the run that is using the cluster, or shared by faults by hand.
	runLock = "run.lock"
	// socketLink points to the socket, which lies in the temporary folder
	// because the path of a socket must be short.
	socketLink = "socket"
	keeperLog  = "keeper.log"
)

func stateFile(name string) (string, error) {
	dir, err := home.Dir("up")
	return filepath.Join(dir, name), err
}

func socketPath() (string, error) {
	link, err := stateFile(socketLink)
	if err != nil {
		return "", err
	}
	socket, err := os.Readlink(link)
	if err != nil {
		return "", ErrDown
	}
	return socket, nil
}

// Status describes the cluster that is up.
type Status struct {
	Target     cluster.Target
	Connection driver.Connection
	Nodes      []cluster.Node
	Recipe     Recipe
}

// Recipe boots more clusters like the one that is up, for the layouts that it does not have.
type Recipe struct {
	JVM jvm.Options
	// ClusterFile, unless empty, is the absolute path of the file to use instead.
	ClusterFile string
}

// backend logs nothing: the keeper has done the slow one-off work.
func (r Recipe) backend() (cluster.Backend, error) {
	r.JVM.Log = func(string) {}
	if r.ClusterFile == "" {
		return jvm.New(r.JVM), nil
	}
	file, err := clusterfile.Read(r.ClusterFile)
	return clusterfile.New(file, r.JVM.Log), err
}
