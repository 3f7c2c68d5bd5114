<?xml version="1.0" encoding="UTF-8"?>
<!-- The formatter and the linter of scripts/lint-java.sh. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafkalab</groupId>
  <artifactId>java-tools</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <!-- The last that runs on Java 17. -->
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_core</artifactId>
      <version>2.42.0</version>
    </dependency>
    <dependency>
      <groupId>com.palantir.javaformat</groupId>
      <artifactId>palantir-java-format</artifactId>
      <version>2.80.0</version>
    </dependency>
  </dependencies>
</project>
