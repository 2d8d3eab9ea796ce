import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.group.api.assignor.*;
import org.apache.kafka.coordinator.group.assignor.UniformAssignor;
import org.apache.kafka.coordinator.group.modern.MemberAssignmentImpl;

/** Runs the broker's own uniform assignor on a group whose members all read every topic. */
final class Uniform implements GroupSpec, SubscribedTopicDescriber, MemberSubscription {
  final Map<Uuid, String> names = new LinkedHashMap<>();
  final Map<String, Map<Uuid, Set<Integer>>> held = new TreeMap<>();
  final JsonNode sizes;

  static Object assign(JsonNode group) {
    Uniform spec = new Uniform(group);
    Map<String, Map<String, Set<Integer>>> result = new TreeMap<>();
    new UniformAssignor().assign(spec, spec).members().forEach((id, assignment) -> {
      result.put(id, new TreeMap<>());
      assignment.partitions().forEach((topic, list) -> result.get(id).put(spec.names.get(topic), new TreeSet<>(list)));
    });
    return result;
  }

  /** Topic ids rise with the topics' order, so that their hashes do too. */
  Uniform(JsonNode group) {
    sizes = group.get("topics");
    sizes.fieldNames().forEachRemaining(name -> names.put(new Uuid(0, names.size() + 2), name));
    for (JsonNode member : group.get("members")) {
      Map<Uuid, Set<Integer>> owned = new HashMap<>();
      names.forEach((id, name) -> member.path("owned").path(name)
          .forEach(number -> owned.computeIfAbsent(id, none -> new HashSet<>()).add(number.asInt())));
      held.put(member.get("id").asText(), Collections.unmodifiableMap(owned));
    }
  }

  public Collection<String> memberIds() { return held.keySet(); }
  public SubscriptionType subscriptionType() { return SubscriptionType.HOMOGENEOUS; }
  public boolean isPartitionAssignable(Uuid topic, int partition) { return true; }
  public MemberSubscription memberSubscription(String member) { return this; }
  public MemberAssignment memberAssignment(String member) { return new MemberAssignmentImpl(held.get(member)); }
  public int numPartitions(Uuid topic) { return sizes.get(names.get(topic)).asInt(); }
  public Set<String> racksForPartition(Uuid topic, int partition) { return Set.of(); }
  public Optional<String> rackId() { return Optional.empty(); }
  public Optional<String> instanceId() { return Optional.empty(); }
  public Set<Uuid> subscribedTopicIds() { return names.keySet(); }

  public boolean isPartitionAssigned(Uuid topic, int partition) {
    return held.values().stream().anyMatch(owned -> owned.getOrDefault(topic, Set.of()).contains(partition));
  }
}
