// A Sarama consumer at its default settings, as described in harness/member.ts. A record whose value is "sleep MS" takes that long.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

type handler struct{}

func (handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		ms, _ := strconv.Atoi(strings.TrimPrefix(string(message.Value), "sleep "))
		time.Sleep(time.Duration(ms) * time.Millisecond)
		session.MarkMessage(message, "")
	}
	return nil
}

func main() {
	fmt.Println(`{"event": "ready"}`)
	var start struct {
		Config map[string]any
		Topics []string
	}
	orders := json.NewDecoder(os.Stdin)
	if err := orders.Decode(&start); err != nil {
		log.Fatal(err)
	}
	servers, id := start.Config["bootstrap.servers"].(string), start.Config["group.id"].(string)
	group, err := sarama.NewConsumerGroup([]string{servers}, id, sarama.NewConfig())
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for {
			if err := group.Consume(context.Background(), start.Topics, handler{}); err != nil {
				log.Print(err)
				time.Sleep(time.Second)
			}
		}
	}()
	// It ends with the harness.
	for orders.Decode(new(any)) == nil {
	}
}
