//go:build oracles

package partitioner

// scripts/test-oracles.sh builds the oracles and runs this test.
//
// An oracle takes a library's name and then settings as its arguments. Each
// line of its input is a partition count, a space, and a key in hex or "nil".
// For each setting it prints one line: the partitions that the library chose.

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	randomKeys = 5000
	// A key that is spread lands on one of 997 partitions this many times in a
	// row less than once in 10^20 runs.
	repeats, repeatedAt = 8, 997
)

type question struct {
	key        []byte
	partitions int
}

var repeatedKeys = [][]byte{nil, {}, []byte("again")}

func questions() []question {
	counts := []int{1, 3, 6, 7, 12, 15, 16, 50, 100, 840, repeatedAt}
	var all []question
	for _, key := range repeatedKeys {
		for range repeats {
			all = append(all, question{key, repeatedAt})
		}
	}
	for _, n := range counts {
		for _, key := range []string{"TT0124", "100:48069", "test", "1468509572224", "foobar", "clé-鍵-🔑", "\x00", "\xff\xff\xff\xff"} {
			all = append(all, question{[]byte(key), n})
		}
	}
	random := rand.New(rand.NewPCG(2026, 6))
	for i := range randomKeys {
		key := make([]byte, 1+random.IntN([]int{8, 40, 40, 600}[i%4]))
		for j := range key {
			key[j] = byte(random.Uint32())
		}
		all = append(all, question{key, counts[random.IntN(len(counts))]})
	}
	return all
}

func oracleFor(t *testing.T, library string) *exec.Cmd {
	built := os.Getenv("KAFKALAB_ORACLES")
	require.NotEmpty(t, built, "run scripts/test-oracles.sh")
	switch library {
	case "java":
		return exec.Command("java", "-cp", filepath.Join(built, "java", "*"), "../../../../scripts/oracles/java/Oracle.java", library)
	case "kafkajs":
		return exec.Command("node", filepath.Join(built, "kafkajs", "oracle.js"), library)
	default:
		return exec.Command(filepath.Join(built, "go-oracle"), library)
	}
}

func TestModelsMatchTheRealLibraries(t *testing.T) {
	asked := questions()
	var input bytes.Buffer
	for _, q := range asked {
		if q.key == nil {
			fmt.Fprintf(&input, "%d nil\n", q.partitions)
		} else {
			fmt.Fprintf(&input, "%d %x\n", q.partitions, q.key)
		}
	}
	byLibrary := map[string][]Client{}
	for _, c := range Clients {
		byLibrary[c.Library] = append(byLibrary[c.Library], c)
	}
	for library, clients := range byLibrary {
		t.Run(library, func(t *testing.T) {
			t.Parallel()
			oracle := oracleFor(t, library)
			for _, c := range clients {
				oracle.Args = append(oracle.Args, c.Setting)
			}
			var complaints bytes.Buffer
			oracle.Stdin, oracle.Stderr = bytes.NewReader(input.Bytes()), &complaints
			output, err := oracle.Output()
			require.NoError(t, err, complaints.String())
			lines := strings.Split(strings.TrimSpace(string(output)), "\n")
			require.Len(t, lines, len(clients))
			for i, c := range clients {
				t.Run(c.Name, func(t *testing.T) { compare(t, c, asked, strings.Fields(lines[i])) })
			}
		})
	}
}

func compare(t *testing.T, c Client, asked []question, answers []string) {
	require.Equal(t, len(asked), len(answers))
	for i, q := range asked {
		if want := c.Partition(q.key, q.partitions); want != Unfixed {
			require.Equal(t, answers[i], strconv.Itoa(want), "key %x, %d partitions", q.key, q.partitions)
		}
	}
	for i, key := range repeatedKeys {
		seen := map[string]bool{}
		for _, answer := range answers[i*repeats : (i+1)*repeats] {
			seen[answer] = true
		}
		// Java answers -1 when it leaves the choice to its sticky batching.
		require.Equal(t, len(seen) > 1 || seen["-1"], !c.Hashes(key), "whether %#v is spread; it went to %v", key, seen)
	}
}
