import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;

/** The application's own deserializer: text, except that "fail" cannot be read. */
public final class OrderDeserializer implements Deserializer<String> {
  @Override
  public String deserialize(String topic, byte[] bytes) {
    String value = bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    if (!"fail".equals(value)) return value;
    // Spring tries again at once, which would take a whole core from the other groups.
    SpringBootMember.sleep(500);
    throw new SerializationException("a record that cannot be deserialized");
  }
}
