<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Only resolves a class path: the broker, Kafka's tools and the Java client. -->
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafka-rebalance</groupId>
  <artifactId>harness</artifactId>
  <version>0</version>
  <properties>
    <kafka.version>4.4.0</kafka.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-tools</artifactId>
      <version>${kafka.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <version>2.25.5</version>
    </dependency>
  </dependencies>
</project>
