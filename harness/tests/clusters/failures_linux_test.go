package clusters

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

	"kafkalab/harness/tests/usertest"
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
	u, d := usertest.New(t), usertest.NewDouble(t)
	fill := smallDisk(t, u.Path("disk"), 110)
	run, goOn := u.HeldRun(d, "disk/out")
	fill()
	goOn()
	said := run.Exits(2).Stderr.String()
	require.Regexp(t, `(?s)the disk is full.*free some space.*disk/out keeps 1 of the 2 planned results`, said)
	keptItsFirstResult(u, "disk/out")
	require.Empty(t, d.Holds())

	require.Regexp(t, `the disk is full.*point --out at another disk`, u.Run(2, d.Args("run", "order/per-key", "--out", "disk/next")...).Stderr.String())
}

func TestAReadOnlyResultsFolder(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	u, d := usertest.New(t), usertest.NewDouble(t)
	smallDisk(t, u.Path("disk"), 110)
	run, goOn := u.HeldRun(d, "disk/out")
	// A mode would not stop root.
	mount(t, u.Path("disk"), u.Path("disk"), "", unix.MS_BIND, "")
	require.NoError(t, unix.Mount("", u.Path("disk"), "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
	goOn()
	said := run.Exits(2).Stderr.String()
	require.Regexp(t, `(?s)the run folder is read-only.*make it writable.*keeps 1 of the 2 planned results; .kafkalab report`, said)
	require.Empty(t, d.Holds())
	require.Contains(t, u.Run(3, "verify", "disk/out").Stdout.String(), "Every stored verdict follows")

	require.Contains(t, u.Run(2, "report", "disk/out").Stderr.String(), "make it writable")
	require.Contains(t, u.Run(2, d.Args("run", "order/per-key", "--out", "disk/next")...).Stderr.String(), "give --out a folder that you can write to")
}

func TestAFullHomeStopsARunBeforeItWrites(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	u, d := usertest.New(t), usertest.NewDouble(t)
	smallDisk(t, u.Home, 1)()
	for _, args := range [][]string{d.Args("run", "order/per-key"), {"run", "order/per-key", "--backend", "kfake"}} {
		require.Regexp(t, `free some space.*KAFKALAB_HOME (or Docker )?at another disk`, u.Run(2, args...).Stderr.String())
	}
	require.Empty(t, d.Holds())
	require.Contains(t, u.Run(0, d.Args("clean")...).Stdout.String(), "nothing to clean")
}

// One boot serves both, as it takes most of the time.
func TestKafkaLosesAPortAndThenItsDisk(t *testing.T) {
	usertest.NeedsKafka(t)
	if !inOwnMounts(t) {
		return
	}
	u := usertest.New(t)
	fill := smallDisk(t, filepath.Join(u.Home, "clusters"), 200)
	run := u.Start("run", "order/per-key", "group/kill", "--client", "franz-go", "--backend", "jvm", "--jobs", "2", "--out", "out")

	// Kafka formats the storage between the writing of this file and the nodes' start.
	var address string
	usertest.Eventually(t, "node 3's settings", func() bool {
		files, _ := filepath.Glob(filepath.Join(u.Home, "clusters/*/node-3/server.properties"))
		for _, file := range files {
			settings, _ := os.ReadFile(file)
			if found := regexp.MustCompile(`CONTROLLER://(\S+)\n`).FindSubmatch(settings); found != nil {
				address = string(found[1])
			}
		}
		return address != ""
	})
	otherProgram, err := net.Listen("tcp4", address)
	require.NoError(t, err)
	defer otherProgram.Close()
	usertest.Eventually(t, "a result, or the end", func() bool { return regexp.MustCompile(`\[1/2\]|kafkalab:`).MatchString(run.Stderr.String()) })
	require.Regexp(t, "another program took "+address+", the port of node 3.*booting again on other ports", run.Stderr.String())

	children := run.Children("")
	fill()
	run.Exits(2)
	stored := u.Stored("out")
	require.Equal(t, "pass", stored.Results[0].Outcome)
	require.Equal(t, "error", stored.Results[1].Outcome)
	require.Regexp(t, `the disk is full.*point KAFKALAB_HOME at another disk`, stored.Results[1].Reason)
	require.True(t, allGone(children))
	require.NoError(t, os.Remove(filepath.Join(u.Home, "clusters", "filler")))
	require.True(t, noClusterData(u))
}

// keeperPID asks the kernel who listens on the keeper's socket.
func keeperPID(u *usertest.User) int {
	socket, err := os.Readlink(filepath.Join(u.Home, "up", "socket"))
	require.NoError(u.T, err)
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(u.T, err)
	defer unix.Close(fd)
	require.NoError(u.T, unix.Connect(fd, &unix.SockaddrUnix{Name: socket}))
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	require.NoError(u.T, err)
	return int(peer.Pid)
}

func TestStaleStateHarmsNoOtherProcess(t *testing.T) {
	u := usertest.New(t)
	u.BringUp("--backend", "kfake")
	keeper := keeperPID(u)
	require.NoError(t, unix.Kill(keeper, unix.SIGKILL))
	usertest.Eventually(t, "the keeper's end", func() bool { return allGone([]*ps.Process{{Pid: int32(keeper)}}) })

	unrelated := exec.Command("cat")
	input, err := unrelated.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, unrelated.Start())
	defer input.Close()
	state, err := filepath.Glob(filepath.Join(u.Home, "up", "keeper.*"))
	require.NoError(t, err)
	require.NotEmpty(t, state)
	for _, file := range state {
		left, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NotRegexp(t, fmt.Sprintf(`\b%d\b`, keeper), string(left), "a stored id could pass to a stranger")
		require.NoError(t, os.WriteFile(file, fmt.Appendln(nil, unrelated.Process.Pid), 0o600))
	}

	require.False(t, u.Status().Up)
	require.Contains(t, u.Run(2, "fault", "kill", "1").Stderr.String(), "no cluster is up; start one")
	require.Contains(t, u.Run(0, "down").Stdout.String(), "no cluster is up")
	u.Run(0, "up", "--backend", "kfake")
	u.Run(0, "down")

	_, err = io.WriteString(input, "still here")
	require.NoError(t, err)
	require.NoError(t, input.Close())
	require.NoError(t, unrelated.Wait())
}
