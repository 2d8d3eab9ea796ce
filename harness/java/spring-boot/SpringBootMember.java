import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.json.*;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

/**
 * A Spring Boot application, compiled from a Start's `files` as described in harness/member.ts.
 * The arguments are a folder to build in, and the path of KeyOrderedBatch.java.
 */
public final class SpringBootMember {
  /** The wildcards stand in for the imports that an IDE adds to pasted lines. */
  static final String SOURCE = """
      import java.util.*;
      import org.apache.kafka.clients.consumer.*;
      import org.apache.kafka.clients.producer.*;
      import org.apache.kafka.common.TopicPartition;
      import org.apache.kafka.common.serialization.*;
      import org.springframework.boot.autoconfigure.*;
      import org.springframework.context.annotation.*;
      import org.springframework.kafka.annotation.*;
      import org.springframework.kafka.config.*;
      import org.springframework.kafka.core.*;
      import org.springframework.kafka.listener.*;
      import org.springframework.kafka.support.serializer.*;
      import org.springframework.util.backoff.*;

      @Configuration
      @EnableAutoConfiguration
      @Import(OrderListener.class)
      public class Application {
      %s
      }

      class OrderListener {
      %s

        void handle(ConsumerRecord<String, String> record) { SpringBootMember.handle(record); }
      }
      """;
  static final String LISTENER = """
      @KafkaListener(topics = {%s})
      void listen(ConsumerRecord<String, String> record) { handle(record); }
      """;
  /** Set under Boot's own names, since `consumer.properties` would win over those in application.properties. */
  static final Set<String> NAMED = Set.of("group.id", "client.id", "auto.offset.reset", "max.poll.records");
  static final PrintStream EVENTS = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  static volatile long processingMs;

  public static void main(String[] args) throws IOException {
    // Boot logs to standard output.
    System.setOut(System.err);
    var orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    ConfigurableApplicationContext context = null;
    Path folder = null;
    report("ready", Map.of());
    try {
      for (String line; (line = orders.readLine()) != null; ) {
        Map<String, Object> order = JsonParserFactory.getJsonParser().parseMap(line);
        if (order.containsKey("config")) {
          folder = Files.createTempDirectory(Path.of(args[0]), "spring-boot");
          context = start(order, folder, args[1]);
          report("running", Map.of());
        } else if (order.containsKey("close")) {
          if (context != null) context.close();
          FileSystemUtils.deleteRecursively(folder);
          report("closed", Map.of());
        }
      }
    } catch (Exception error) {
      error.printStackTrace();
      report("crashed", Map.of());
      Runtime.getRuntime().halt(1);
    }
    // It ends with the harness.
    Runtime.getRuntime().halt(0);
  }

  @SuppressWarnings("unchecked")
  static ConfigurableApplicationContext start(Map<String, Object> order, Path folder, String example) throws Exception {
    processingMs = ((Number) order.getOrDefault("processingMs", 0)).longValue();
    var files = (Map<String, String>) order.getOrDefault("files", Map.of());
    String topics = ((List<String>) order.get("topics")).stream().collect(Collectors.joining("\", \"", "\"", "\""));
    String source = SOURCE.formatted(files.getOrDefault("beans", ""), files.getOrDefault("listener", LISTENER.formatted(topics)));
    Path file = Files.writeString(folder.resolve("Application.java"), source);
    Files.writeString(folder.resolve("application.properties"), files.getOrDefault("properties", ""));
    String[] javac = {"-proc:none", "-parameters", "-encoding", "UTF-8", "-d", folder.toString(), file.toString(), example};
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, javac) != 0) throw new IllegalArgumentException("It does not compile");

    var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()});
    Thread.currentThread().setContextClassLoader(loader);
    var application = new SpringApplication(loader.loadClass("Application"));
    application.setDefaultProperties(defaults((Map<String, Object>) order.get("config")));
    return application.run();
  }

  static Map<String, Object> defaults(Map<String, Object> config) {
    var defaults = new HashMap<String, Object>();
    defaults.put("spring.main.banner-mode", "off");
    defaults.put("spring.kafka.consumer.auto-offset-reset", "earliest");
    defaults.put("spring.kafka.consumer.value-deserializer", OrderDeserializer.class.getName());
    config.forEach((key, value) -> {
      String name = NAMED.contains(key) ? "consumer." + key.replace('.', '-') : "consumer.properties." + key;
      defaults.put("spring.kafka." + (key.equals("bootstrap.servers") ? "bootstrap-servers" : name), value.toString());
    });
    return defaults;
  }

  public static void handle(ConsumerRecord<String, String> record) {
    long since = System.currentTimeMillis();
    sleep(processingMs);
    if ("throw".equals(record.value())) throw new IllegalStateException("a record that cannot be handled");
    report("record", Map.of("topic", record.topic(), "partition", record.partition(), "offset", record.offset(),
        "value", String.valueOf(record.value()), "since", since));
  }

  static void sleep(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException error) {
      throw new IllegalStateException(error);
    }
  }

  static void report(String event, Map<String, Object> fields) {
    var line = new LinkedHashMap<String, Object>(Map.of("event", event, "at", System.currentTimeMillis()));
    line.putAll(fields);
    EVENTS.println(JsonWriter.standard().writeToString(line));
  }
}
