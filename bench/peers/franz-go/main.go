// The worker (see bench/assignors/worker.ts) for franz-go's cooperative sticky balancer.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func load(path string) (members []kmsg.JoinGroupResponseMember, topics map[string]int32) {
	var header struct {
		Topics  map[string]int32
		Members []struct {
			ID     string
			Length int
		}
	}
	check(json.Unmarshal(must(os.ReadFile(path+".json")), &header))
	bytes := must(os.ReadFile(path + ".bin"))
	for _, member := range header.Members {
		members = append(members, kmsg.JoinGroupResponseMember{MemberID: member.ID, ProtocolMetadata: bytes[:member.Length]})
		bytes = bytes[member.Length:]
	}
	return members, header.Topics
}

func main() {
	var path string
	var members []kmsg.JoinGroupResponseMember
	var topics map[string]int32
	var result []kmsg.SyncGroupRequestGroupAssignment

	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println() {
		order, argument, _ := strings.Cut(lines.Text(), " ")
		switch order {
		case "load":
			path = argument
			members, topics = load(path)
		case "result":
			assignments := map[string][]byte{}
			for _, each := range result {
				assignments[each.MemberID] = each.MemberAssignment
			}
			check(os.WriteFile(path+".out", must(json.Marshal(assignments)), 0o600))
		default:
			for range must(strconv.Atoi(argument)) {
				start := time.Now()
				balancer, _, err := kgo.CooperativeStickyBalancer().MemberBalancer(members)
				check(err)
				if order == "assign" {
					start = time.Now()
				}
				plan := must(balancer.(kgo.GroupMemberBalancerOrError).BalanceOrError(topics))
				if order == "lead" {
					result = plan.IntoSyncAssignment()
				}
				fmt.Print(time.Since(start).Seconds()*1000, " ")
			}
		}
	}
}
