import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.connect.cli.ConnectStandalone;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.*;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.*;
import org.springframework.context.annotation.*;
import org.springframework.kafka.annotation.*;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.*;
import org.springframework.kafka.retrytopic.DltStrategy;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * Spring Kafka, Kafka Streams or a Connect worker at its default settings, as described in harness/member.ts. The argument says which.
 * A record whose value is "sleep MS" takes that long, "retry" makes the handler throw, and "fail" cannot be deserialized.
 */
public final class Framework {
  static String servers;

  public static void main(String[] args) throws Exception {
    var orders = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("{\"event\": \"ready\"}");
    JsonNode start = new ObjectMapper().readTree(orders.readLine());
    // It ends with the harness.
    new Thread(() -> {
      orders.lines().count();
      Runtime.getRuntime().halt(0);
    }).start();
    servers = start.at("/config/bootstrap.servers").asText();
    String group = start.at("/config/group.id").asText();
    String topic = start.at("/topics/0").asText();
    Path folder = Files.createTempDirectory(Path.of(args[1]), args[0]);
    switch (args[0]) {
      case "spring" -> spring(group, topic);
      case "streams" -> streams(group, topic, folder);
      default -> connect(group, topic, folder);
    }
  }

  static void handle(String value) {
    if (value.equals("retry")) throw new IllegalStateException("a record that is to be retried");
    if (value.startsWith("sleep ")) sleep(Long.parseLong(value.substring(6)));
  }

  static void sleep(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException error) {
      throw new IllegalStateException(error);
    }
  }

  static void spring(String group, String topic) {
    System.setProperty("group", group);
    System.setProperty("topic", topic);
    new AnnotationConfigApplicationContext(Application.class);
  }

  @Configuration
  @EnableKafka
  static class Application {
    @Bean
    ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory() {
      Deserializer<String> values = (topic, bytes) -> {
        if (!new String(bytes).equals("fail")) return new String(bytes);
        // Spring tries again at once, which would take a whole core from the other groups.
        sleep(1000);
        throw new SerializationException("a record that cannot be deserialized");
      };
      var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
      factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(Map.of("bootstrap.servers", servers), new StringDeserializer(), values));
      return factory;
    }

    @Bean
    KafkaTemplate<String, String> kafkaTemplate() {
      return new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(Map.of("bootstrap.servers", servers), new StringSerializer(), new StringSerializer()));
    }

    @Bean
    TaskScheduler scheduler() {
      return new ThreadPoolTaskScheduler();
    }

    @Bean
    Listener listener() {
      return new Listener();
    }
  }

  public static class Listener {
    @RetryableTopic(attempts = "2", backOff = @BackOff(delay = 400_000, maxDelay = 400_000), dltStrategy = DltStrategy.NO_DLT)
    @KafkaListener(groupId = "${group}", topics = "${topic}")
    public void listen(String value) {
      handle(value);
    }
  }

  /** Streams deletes from its repartition topic what it has committed. */
  static void streams(String group, String topic, Path folder) {
    Properties config = new Properties();
    config.putAll(Map.of("bootstrap.servers", servers, "application.id", group, "state.dir", folder.toString()));
    var builder = new StreamsBuilder();
    builder.stream(topic, Consumed.with(Serdes.String(), Serdes.String()))
        .selectKey((key, value) -> String.valueOf(System.nanoTime()))
        .repartition(Repartitioned.with(Serdes.String(), Serdes.String()))
        .foreach((key, value) -> handle(value));
    new KafkaStreams(builder.build(), config).start();
  }

  /** Connect names a sink's group after its connector. A value that is not JSON fails the task. */
  static void connect(String group, String topic, Path folder) throws IOException {
    Path worker = Files.writeString(folder.resolve("worker.properties"), String.join("\n",
        "bootstrap.servers=" + servers,
        "listeners=http://127.0.0.1:0",
        "offset.storage.file.filename=" + folder.resolve("offsets"),
        "key.converter=org.apache.kafka.connect.storage.StringConverter",
        "value.converter=org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable=false"));
    Path connector = Files.writeString(folder.resolve("sink.properties"), String.join("\n",
        "name=" + group.replaceFirst("^connect-", ""),
        "connector.class=" + Sink.class.getName(),
        "topics=" + topic));
    ConnectStandalone.main(new String[] {worker.toString(), connector.toString()});
  }

  public static class Sink extends SinkConnector {
    public String version() { return "0"; }
    public void start(Map<String, String> config) {}
    public Class<? extends Task> taskClass() { return Discard.class; }
    public List<Map<String, String>> taskConfigs(int most) { return List.of(Map.of()); }
    public void stop() {}
    public ConfigDef config() { return new ConfigDef(); }
  }

  public static class Discard extends SinkTask {
    public String version() { return "0"; }
    public void start(Map<String, String> config) {}
    public void put(Collection<SinkRecord> records) {}
    public void stop() {}
  }
}
