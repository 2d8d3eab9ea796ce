import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.*;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.config.*;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;

/** Answers one JSON question a line with what the Java client does. Bytes travel as hexadecimal text. */
public final class Oracle {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) out.println(json.writeValueAsString(answer(json.readTree(line))));
  }

  static Object answer(JsonNode question) {
    short version = (short) question.path("version").asInt();
    return switch (question.get("ask").asText()) {
      case "assign" -> assign(question.get("strategy").asText(), question.get("group"));
      case "encodeSubscription" -> hex(ConsumerProtocol.serializeSubscription(
          subscription(question, Groups.strings(question.get("topics")), bytes(question.path("userData"))), version));
      case "encodeAssignment" -> hex(ConsumerProtocol.serializeAssignment(
          new Assignment(Groups.partitions(question.get("partitions")), bytes(question.path("userData"))), version));
      case "decodeSubscription" -> {
        Subscription read = ConsumerProtocol.deserializeSubscription(bytes(question.get("bytes")));
        yield Arrays.asList(read.topics(), hex(read.userData()), Groups.perTopic(read.ownedPartitions()),
            read.generationId().orElse(-1), read.rackId().orElse(null));
      }
      case "decodeAssignment" -> {
        Assignment read = ConsumerProtocol.deserializeAssignment(bytes(question.get("bytes")));
        yield Arrays.asList(Groups.perTopic(read.partitions()), hex(read.userData()));
      }
      case "consumerAccepts" -> accepts(() -> new KafkaConsumer<>(
          config(question), new ByteArrayDeserializer(), new ByteArrayDeserializer()).close(CloseOptions.timeout(Duration.ZERO)));
      case "brokerAccepts" -> accepts(() -> new GroupCoordinatorConfig(
          new AbstractConfig(GroupCoordinatorConfig.CONFIG_DEF, config(question), false)));
      case "consumerDefaults" -> defaults(ConsumerConfig.configDef());
      case "brokerDefaults" -> defaults(GroupCoordinatorConfig.CONFIG_DEF);
      case "uniform" -> Uniform.assign(question.get("group"));
      case "userData" -> hex(userData(question.get("strategy").asText(), question));
      default -> throw new IllegalArgumentException(question.toString());
    };
  }

  static Map<String, Object> config(JsonNode question) {
    Map<String, Object> config = new HashMap<>();
    question.get("config").properties().forEach(entry -> config.put(entry.getKey(), entry.getValue().asText()));
    return config;
  }

  static boolean accepts(Runnable start) {
    try {
      start.run();
      return true;
    } catch (RuntimeException refused) {
      return false;
    }
  }

  static Map<String, String> defaults(ConfigDef keys) {
    Map<String, String> result = new TreeMap<>();
    keys.configKeys().forEach((name, key) -> result.put(name, String.valueOf(key.defaultValue)));
    return result;
  }

  static Object assign(String strategy, JsonNode group) {
    List<String> everyTopic = new ArrayList<>();
    group.get("topics").fieldNames().forEachRemaining(everyTopic::add);
    Map<String, Subscription> subscriptions = new HashMap<>();
    for (JsonNode member : group.get("members")) {
      List<String> topics = member.has("topics") ? Groups.strings(member.get("topics")) : everyTopic;
      ByteBuffer userData = member.has("userData") ? bytes(member.get("userData")) : userData(strategy, member);
      Subscription subscription = subscription(member, topics, userData);
      subscription.setGroupInstanceId(Optional.ofNullable(member.path("instanceId").textValue()));
      subscriptions.put(member.get("id").asText(), subscription);
    }
    Map<String, Object> result = new TreeMap<>();
    Groups.assignor(strategy).assign(Groups.cluster(group), new GroupSubscription(subscriptions)).groupAssignment()
        .forEach((id, assignment) -> result.put(id, Groups.perTopic(assignment.partitions())));
    return result;
  }

  static Subscription subscription(JsonNode member, List<String> topics, ByteBuffer userData) {
    return new Subscription(topics, userData, Groups.partitions(member.path("owned")),
        member.path("generation").asInt(-1), Optional.ofNullable(member.path("rack").textValue()));
  }

  @SuppressWarnings("removal")
  static ByteBuffer userData(String strategy, JsonNode member) {
    ConsumerPartitionAssignor assignor = Groups.assignor(strategy);
    if (member.has("owned")) {
      assignor.onAssignment(new Assignment(Groups.partitions(member.get("owned"))),
          new ConsumerGroupMetadata("group", member.path("generation").asInt(-1), "member", Optional.empty()));
    }
    return assignor.subscriptionUserData(Set.of());
  }

  static ByteBuffer bytes(JsonNode hex) {
    return hex.isTextual() ? ByteBuffer.wrap(HexFormat.of().parseHex(hex.asText())) : null;
  }

  static String hex(ByteBuffer bytes) {
    return bytes == null ? null : HexFormat.of().formatHex(Utils.toArray(bytes));
  }
}
