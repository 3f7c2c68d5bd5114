package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// inOwnMounts says whether the test may mount disks that no other process sees.
// If not, it has run the test again where it may.
func inOwnMounts(t *testing.T) bool {
	const variable = "KAFKALAB_TEST_IN_OWN_MOUNTS"
	if os.Getenv(variable) != "" {
		// Ubuntu grants an ordinary user the namespace, and no rights in it.
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
			t.Skipf("this system allows no mounts in a namespace: %v", err)
		}
		return true
	}
	self, err := os.Executable()
	require.NoError(t, err)
	again := exec.Command(self, "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env, again.SysProcAttr = append(os.Environ(), variable+"=1"), &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		}
	}
	said, err := again.CombinedOutput()
	if again.ProcessState == nil || strings.Contains(string(said), "--- SKIP") {
		t.Skipf("needs a mount namespace: %v\n%s", err, said)
	}
	require.NoError(t, err, "%s", said)
	return false
}

func mount(t *testing.T, source, dir, kind string, flags uintptr, options string) {
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, unix.Mount(source, dir, kind, flags, options))
	t.Cleanup(func() { require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
}

// smallDisk mounts a disk, and returns what fills it.
func smallDisk(t *testing.T, dir string, megabytes int) (fill func()) {
	mount(t, "tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes))
	return func() {
		filler, err := os.OpenFile(filepath.Join(dir, "filler"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
		require.NoError(t, err)
		defer filler.Close()
		for block := make([]byte, 1<<20); err == nil; {
			_, err = filler.Write(block)
		}
		require.ErrorIs(t, err, unix.ENOSPC)
	}
}

func TestAFullDiskUnderTheResults(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	u, d := newUser(t), newDouble(t)
	fill := smallDisk(t, u.path("disk"), 110)
	run, goOn := u.heldRun(d, "disk/out")
	fill()
	goOn()
	said := run.exits(2).stderr.String()
	require.Regexp(t, `(?s)the disk is full.*free some space.*disk/out keeps 1 of the 2 planned results`, said)
	u.keptItsFirstResult("disk/out")
	require.Empty(t, d.holds())

	require.Regexp(t, `the disk is full.*point --out at another disk`, u.run(2, d.args("run", "order/per-key", "--out", "disk/next")...).stderr.String())
}

func TestAReadOnlyResultsFolder(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	u, d := newUser(t), newDouble(t)
	smallDisk(t, u.path("disk"), 110)
	run, goOn := u.heldRun(d, "disk/out")
	// A mode would not stop root.
	mount(t, u.path("disk"), u.path("disk"), "", unix.MS_BIND, "")
	require.NoError(t, unix.Mount("", u.path("disk"), "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
	goOn()
	said := run.exits(2).stderr.String()
	require.Regexp(t, `(?s)the run folder is read-only.*make it writable.*keeps 1 of the 2 planned results; .kafkalab report`, said)
	require.Empty(t, d.holds())
	require.Contains(t, u.run(3, "verify", "disk/out").stdout.String(), "Every stored verdict follows")

	require.Contains(t, u.run(2, "report", "disk/out").stderr.String(), "make it writable")
	require.Contains(t, u.run(2, d.args("run", "order/per-key", "--out", "disk/next")...).stderr.String(), "give --out a folder that you can write to")
}

func TestAFullHomeStopsARunBeforeItWrites(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	u, d := newUser(t), newDouble(t)
	smallDisk(t, u.home, 1)()
	for _, args := range [][]string{d.args("run", "order/per-key"), {"run", "order/per-key", "--backend", "kfake"}} {
		require.Regexp(t, `free some space.*KAFKALAB_HOME at another disk`, u.run(2, args...).stderr.String())
	}
	require.Empty(t, d.holds())
	require.Contains(t, u.run(0, d.args("clean")...).stdout.String(), "nothing to clean")
}

// One boot serves both, as it takes most of the time.
func TestKafkaLosesAPortAndThenItsDisk(t *testing.T) {
	needsKafka(t)
	if !inOwnMounts(t) {
		return
	}
	u := newUser(t)
	fill := smallDisk(t, filepath.Join(u.home, "clusters"), 200)
	run := u.start("run", "order/per-key", "group/kill", "--client", "franz-go", "--backend", "jvm", "--jobs", "2", "--out", "out")

	// Kafka formats the storage between the writing of this file and the nodes' start.
	var address string
	eventually(t, "node 3's settings", func() bool {
		files, _ := filepath.Glob(filepath.Join(u.home, "clusters/*/node-3/server.properties"))
		for _, file := range files {
			settings, _ := os.ReadFile(file)
			if found := regexp.MustCompile(`CONTROLLER://(\S+)\n`).FindSubmatch(settings); found != nil {
				address = string(found[1])
			}
		}
		return address != ""
	})
	squatter, err := net.Listen("tcp4", address)
	require.NoError(t, err)
	defer squatter.Close()
	eventually(t, "a result, or the end", func() bool { return regexp.MustCompile(`\[1/2\]|kafkalab:`).MatchString(run.stderr.String()) })
	require.Regexp(t, "another program took "+address+", the port of node 3.*booting again on other ports", run.stderr.String())

	children := run.children("")
	fill()
	run.exits(2)
	stored := u.stored("out")
	require.Equal(t, "pass", stored.Results[0].Outcome)
	require.Equal(t, "error", stored.Results[1].Outcome)
	require.Regexp(t, `the disk is full.*point KAFKALAB_HOME at another disk`, stored.Results[1].Reason)
	require.True(t, allGone(children))
	require.NoError(t, os.Remove(filepath.Join(u.home, "clusters", "filler")))
	require.True(t, u.noClusterData())
}

// keeperPID asks the kernel who listens on the keeper's socket.
func (u *user) keeperPID() int {
	socket, err := os.Readlink(filepath.Join(u.home, "up", "socket"))
	require.NoError(u.t, err)
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(u.t, err)
	defer unix.Close(fd)
	require.NoError(u.t, unix.Connect(fd, &unix.SockaddrUnix{Name: socket}))
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	require.NoError(u.t, err)
	return int(peer.Pid)
}

func TestStaleStateHarmsNoOtherProcess(t *testing.T) {
	u := newUser(t)
	u.bringUp("--backend", "kfake")
	keeper := u.keeperPID()
	require.NoError(t, unix.Kill(keeper, unix.SIGKILL))
	eventually(t, "the keeper's end", func() bool { return allGone([]*ps.Process{{Pid: int32(keeper)}}) })

	bystander := exec.Command("cat")
	input, err := bystander.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, bystander.Start())
	defer input.Close()
	state, err := filepath.Glob(filepath.Join(u.home, "up", "keeper.*"))
	require.NoError(t, err)
	require.NotEmpty(t, state)
	for _, file := range state {
		left, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NotRegexp(t, fmt.Sprintf(`\b%d\b`, keeper), string(left), "a stored id could pass to a stranger")
		require.NoError(t, os.WriteFile(file, fmt.Appendln(nil, bystander.Process.Pid), 0o600))
	}

	require.False(t, u.status().Up)
	require.Contains(t, u.run(2, "fault", "kill", "1").stderr.String(), "no cluster is up; start one")
	require.Contains(t, u.run(0, "down").stdout.String(), "no cluster is up")
	u.run(0, "up", "--backend", "kfake")
	u.run(0, "down")

	_, err = io.WriteString(input, "still here")
	require.NoError(t, err)
	require.NoError(t, input.Close())
	require.NoError(t, bystander.Wait())
}
