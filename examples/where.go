// Asks the daemon's socket where the machine's cuBLAS is, as a container runtime would.
//
//	go run where.go
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"time"
)

func main() {
	socket := os.Getenv("CUDAQD_SOCKET")
	if socket == "" {
		socket = "/run/cudaq/socket"
	}
	daemon, err := net.Dial("unix", socket)
	if err != nil {
		log.Fatal(err)
	}
	defer daemon.Close()
	daemon.SetDeadline(time.Now().Add(15 * time.Second))

	var reply struct {
		Result struct{ Items []struct{ Path, Hint string } }
		Error  *struct{ Message string }
	}
	request := map[string]any{"jsonrpc": "2.0", "id": 1, "method": "where",
		"params": map[string]any{"names": []string{"cublas"}}}
	if err := json.NewEncoder(daemon).Encode(request); err != nil {
		log.Fatal(err)
	}
	if err := json.NewDecoder(daemon).Decode(&reply); err != nil {
		log.Fatal(err)
	}
	if reply.Error != nil {
		log.Fatal(reply.Error.Message)
	}
	item := reply.Result.Items[0]
	if item.Path == "" {
		log.Fatal(item.Hint)
	}
	fmt.Println(item.Path)
}
