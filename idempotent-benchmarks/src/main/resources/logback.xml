<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%level %logger{20} %msg%n</pattern></encoder>
  </appender>
  <logger name="org.testcontainers" level="off"/>
  <!-- Redis is stopped before the applications are, and their clients complain. -->
  <logger name="io.netty.util.concurrent.DefaultPromise.rejectedExecution" level="off"/>
  <root level="error"><appender-ref ref="console"/></root>
</configuration>
