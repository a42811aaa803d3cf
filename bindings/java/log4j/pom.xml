<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>fastclock</groupId>
  <artifactId>fastclock-log4j</artifactId>
  <version>0.5.0</version>
  <description>fastclock's clock and text for Log4j2</description>

  <properties>
    <log4j.version>2.24.3</log4j.version>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>fastclock</groupId>
      <artifactId>fastclock</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The application chooses its own Log4j, and whether to have the JSON layout. -->
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-layout-template-json</artifactId>
      <version>${log4j.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <!-- Log4j's processor lists the plugins in the jar. -->
          <annotationProcessors>
            <annotationProcessor>org.apache.logging.log4j.core.config.plugins.processor.PluginProcessor</annotationProcessor>
          </annotationProcessors>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
