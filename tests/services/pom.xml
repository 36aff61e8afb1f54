<?xml version="1.0" encoding="UTF-8"?>
<!-- Only a list of jars: `mvn dependency:copy-dependencies` turns it into a Kafka broker. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>storyforest</groupId>
  <artifactId>test-kafka</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.0.2</version>
    </dependency>
  </dependencies>
</project>
