// The oracle for the Go libraries and librdkafka. It is a module of its own to
// keep them out of kafkalab's go.mod. harness/internal/kafka/partitioner/oracle_test.go
// describes its arguments, input and output.
package main

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
)

type question struct {
	key        []byte
	partitions int
}

var oracles = map[string]func(setting string, asked []question) []int{
	"franz-go": askFranz, "sarama": askSarama, "kafka-go": askKafkaGo, "librdkafka": askLibrdkafka,
}

func main() {
	if len(os.Args) < 3 || oracles[os.Args[1]] == nil {
		log.Fatal("usage: go-oracle franz-go|sarama|kafka-go|librdkafka SETTING... < QUESTIONS")
	}
	var asked []question
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		count, key, _ := strings.Cut(lines.Text(), " ")
		q := question{partitions: must(strconv.Atoi(count))}
		if key != "nil" {
			q.key = must(hex.AppendDecode([]byte{}, []byte(key)))
		}
		asked = append(asked, q)
	}
	check(lines.Err())
	for _, setting := range os.Args[2:] {
		fmt.Println(strings.Trim(fmt.Sprint(oracles[os.Args[1]](setting, asked)), "[]"))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
