import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.*;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.*;
import org.apache.kafka.common.utils.Utils;

/** The worker (see bench/assignors/worker.ts) for Java's CooperativeStickyAssignor. */
public final class Bench {
  static final ObjectMapper JSON = new ObjectMapper();
  final String path;
  final Cluster cluster;
  final Map<String, List<PartitionInfo>> partitions = new HashMap<>();
  final Map<String, ByteBuffer> members = new HashMap<>();
  Map<String, Subscription> decoded;
  Map<String, ByteBuffer> result;

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    Bench bench = null;
    for (String line; (line = in.readLine()) != null; System.out.println()) {
      String[] words = line.split(" ", 2);
      switch (words[0]) {
        case "load" -> bench = new Bench(words[1]);
        case "result" -> bench.writeResult();
        default -> {
          for (int left = Integer.parseInt(words[1]); left > 0; left--) System.out.print(bench.time(words[0]) + " ");
        }
      }
    }
  }

  Bench(String path) throws IOException {
    this.path = path;
    JsonNode header = JSON.readTree(new File(path + ".json"));
    cluster = Groups.cluster(header);
    for (String topic : cluster.topics()) partitions.put(topic, cluster.partitionsForTopic(topic));
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(Path.of(path + ".bin")));
    int at = 0;
    for (JsonNode member : header.get("members")) {
      members.put(member.get("id").asText(), bytes.slice(at, member.get("length").asInt()));
      at += member.get("length").asInt();
    }
  }

  Map<String, Subscription> decode() {
    Map<String, Subscription> subscriptions = new HashMap<>();
    members.forEach((id, bytes) -> subscriptions.put(id, ConsumerProtocol.deserializeSubscription(bytes.duplicate())));
    return subscriptions;
  }

  double time(String call) {
    if (call.equals("assign") && decoded == null) decoded = decode();
    long start = System.nanoTime();
    var assignment = new CooperativeStickyAssignor().assignPartitions(partitions, call.equals("assign") ? decoded : decode());
    if (call.equals("lead")) {
      result = new HashMap<>();
      assignment.forEach((id, owned) -> result.put(id, ConsumerProtocol.serializeAssignment(new Assignment(owned))));
    }
    return (System.nanoTime() - start) / 1e6;
  }

  void writeResult() throws IOException {
    Map<String, byte[]> assignments = new HashMap<>();
    result.forEach((id, bytes) -> assignments.put(id, Utils.toArray(bytes)));
    JSON.writeValue(new File(path + ".out"), assignments);
  }
}
