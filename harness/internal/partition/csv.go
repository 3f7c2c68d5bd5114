package partition

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkalab/harness/internal/kafka/partitioner"
	"kafkalab/harness/internal/partition/keyfile"
)

// CSV writes a row for each key as it arrives. Only the key can need quotes,
// so it builds the rows itself, which is much faster than encoding/csv.
type CSV struct {
	Question
	encoding keyfile.Encoding
	out      *bufio.Writer
	row      []byte
}

// NewCSV writes nothing before the first key.
func NewCSV(out io.Writer, q Question, encoding keyfile.Encoding) *CSV {
	return &CSV{Question: q, encoding: encoding, out: bufio.NewWriterSize(out, 64<<10)}
}

func (c *CSV) header() string {
	header := append([]string{"key"}, partitioner.Names(c.Clients)...)
	if c.To > 0 {
		for _, client := range c.Clients {
			header = append(header, fmt.Sprint(client.Name, "@", c.To))
		}
	}
	return strings.Join(header, ",") + "\n"
}

// Add writes a key's row.
func (c *CSV) Add(key keyfile.Key) error {
	row := c.row[:0]
	if row == nil {
		row = []byte(c.header())
	}
	row = c.appendKey(row, key.Text)
	keySums := partitioner.SumsOf(key.Bytes)
	for _, count := range c.counts() {
		for i := range c.Clients {
			row = append(row, ',')
			if client := &c.Clients[i]; client.Hashes(key.Bytes) {
				row = strconv.AppendUint(row, uint64(keySums[client.Hash]%uint32(count)), 10)
			}
		}
	}
	row = append(row, '\n')
	c.row = row
	_, err := c.out.Write(row)
	return err
}

// needsQuotes has the separators of other locales too, at which a spreadsheet could start a new cell.
var needsQuotes = [256]bool{'"': true, ',': true, ';': true, '\t': true, '\r': true, '\n': true}

func (c *CSV) appendKey(row, text []byte) []byte {
	if c.needsGuard(text) {
		text = append([]byte{'\''}, text...)
	}
	if !slices.ContainsFunc(text, func(b byte) bool { return needsQuotes[b] }) {
		return append(row, text...)
	}
	row = append(append(row, '"'), bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	return append(row, '"')
}

// needsGuard says whether a spreadsheet would run a key as a formula, or drop
// digits from it. A key that starts with the guard is guarded too, so that
// removing one always gives the key back.
func (c *CSV) needsGuard(text []byte) bool {
	const digitsKept = 15
	start := bytes.TrimLeft(text, " ")
	switch {
	case len(start) == 0, c.encoding == keyfile.Int32, c.encoding == keyfile.Int64:
		return false
	case strings.IndexByte("=+-@\t\r\n'", start[0]) >= 0:
		return true
	case c.encoding != keyfile.Text, len(text) == 1:
		return false
	}
	rest := bytes.TrimLeft(text, "0123456789")
	if len(rest) == 0 {
		return text[0] == '0' || len(text) > digitsKept
	}
	// The first two tests spare most keys the slow one.
	return strings.IndexByte(".eE", rest[0]) >= 0 && len(bytes.TrimLeft(rest[1:], "0123456789eE+-")) == 0 && decimal.Match(text)
}

// decimal matches 1.50 and 12E345, which a spreadsheet writes back another way.
var decimal = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// Flush writes what is buffered.
func (c *CSV) Flush() error { return c.out.Flush() }
