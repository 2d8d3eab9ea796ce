import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.*;

/** Turns a group file's JSON into the Java client's own types. */
final class Groups {
  static ConsumerPartitionAssignor assignor(String name) {
    return switch (name) {
      case "range" -> new RangeAssignor();
      case "roundrobin" -> new RoundRobinAssignor();
      case "sticky" -> new StickyAssignor();
      case "cooperative-sticky" -> new CooperativeStickyAssignor();
      default -> throw new IllegalArgumentException(name);
    };
  }

  static List<String> strings(JsonNode list) {
    List<String> result = new ArrayList<>();
    list.forEach(item -> result.add(item.asText()));
    return result;
  }

  static List<TopicPartition> partitions(JsonNode perTopic) {
    List<TopicPartition> result = new ArrayList<>();
    for (var topic : perTopic.properties()) {
      topic.getValue().forEach(number -> result.add(new TopicPartition(topic.getKey(), number.asInt())));
    }
    return result;
  }

  static Map<String, List<Integer>> perTopic(Collection<TopicPartition> partitions) {
    Map<String, List<Integer>> result = new TreeMap<>();
    partitions.forEach(each -> result.computeIfAbsent(each.topic(), topic -> new ArrayList<>()).add(each.partition()));
    result.values().forEach(Collections::sort);
    return result;
  }

  static Cluster cluster(JsonNode group) {
    Node rackless = new Node(0, "broker", 9092);
    Map<String, Node> nodes = new HashMap<>();
    List<PartitionInfo> partitions = new ArrayList<>();
    for (var topic : group.get("topics").properties()) {
      for (int number = 0; number < topic.getValue().asInt(); number++) {
        Node[] replicas = strings(group.path("racks").path(topic.getKey()).path(number)).stream()
            .map(rack -> nodes.computeIfAbsent(rack, name -> new Node(nodes.size() + 1, "broker", 9092, name)))
            .toArray(Node[]::new);
        if (replicas.length == 0) replicas = new Node[] {rackless};
        partitions.add(new PartitionInfo(topic.getKey(), number, replicas[0], replicas, replicas));
      }
    }
    List<Node> brokers = new ArrayList<>(nodes.values());
    brokers.add(rackless);
    return new Cluster("cluster", brokers, partitions, Set.of(), Set.of());
  }
}
