// Command kfake is a one-node broker for kfake.yaml: franz-go's in-memory implementation of the protocol.
package main

import (
	"flag"
	"log"

	"github.com/twmb/franz-go/pkg/kfake"
)

func main() {
	port := flag.Int("port", 0, "the port to listen on, on loopback")
	flag.Parse()
	broker, err := kfake.NewCluster(kfake.Ports(*port))
	if err != nil {
		log.Fatal(err)
	}
	log.Println("listening on", broker.ListenAddrs()[0])
	select {}
}
