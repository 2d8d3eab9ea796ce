import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.support.serializer.SerializationUtils;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Handles a batch's records side by side, and those of one key in order. Copy it into your package, and call it from a
 * batch listener. Keys must be byte[] or have equals(). The handler runs outside the listener's transaction, and must
 * be thread-safe and bear repeats: records behind a failed one come again, even those that were already handled.
 */
public final class KeyOrderedBatch {
  private static final LogAccessor LOG = new LogAccessor(KeyOrderedBatch.class);

  public interface Handler<K, V> {
    void handle(ConsumerRecord<K, V> record) throws Exception;
  }

  public static <K, V> void run(List<ConsumerRecord<K, V>> records, int threads, Handler<K, V> handler) {
    var lanes = new LinkedHashMap<List<?>, List<Integer>>();
    for (int at = 0; at < records.size(); at++) {
      var record = records.get(at);
      Object key = record.key() instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : record.key();
      lanes.computeIfAbsent(Arrays.asList(record.topic(), record.partition(), key), lane -> new ArrayList<>()).add(at);
    }
    var failures = new Throwable[records.size()];
    var firstFailed = new AtomicInteger(records.size());
    var factory = new CustomizableThreadFactory(Thread.currentThread().getName() + "-key-");
    factory.setDaemon(true);
    var pool = Executors.newFixedThreadPool(threads, factory);
    var running = lanes.values().stream().map(lane -> CompletableFuture.runAsync(() -> {
      for (int at : lane) {
        // Spring commits all that is before the first failure, so that must run. The rest comes again anyway.
        if (at > firstFailed.get()) return;
        try {
          handler.handle(readable(records.get(at)));
        } catch (Throwable failure) {
          failures[at] = failure;
          firstFailed.accumulateAndGet(at, Math::min);
        }
      }
    }, pool)).toList();
    pool.shutdown();
    running.forEach(CompletableFuture::join);
    int at = firstFailed.get();
    if (at < records.size()) throw new BatchListenerFailedException("A record failed", failures[at], records.get(at));
  }

  /** In a batch, what ErrorHandlingDeserializer could not read arrives as null, with the error in a header. */
  private static <K, V> ConsumerRecord<K, V> readable(ConsumerRecord<K, V> record) {
    // Spelled out, since Spring Kafka is moving these constants to another class.
    for (var header : List.of("springDeserializerExceptionKey", "springDeserializerExceptionValue")) {
      var error = SerializationUtils.getExceptionFromHeader(record, header, LOG);
      if (error != null) throw error;
    }
    return record;
  }
}
