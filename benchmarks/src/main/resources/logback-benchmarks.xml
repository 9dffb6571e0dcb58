<configuration>
	<appender name="console" class="ch.qos.logback.core.ConsoleAppender">
		<target>System.err</target>
		<encoder>
			<pattern>%level %logger{0}: %msg%n</pattern>
		</encoder>
	</appender>
	<!-- Starting and closing many instances in one JVM would log into the tables. -->
	<logger name="io.lettuce.core.RedisChannelHandler" level="ERROR"/>
	<logger name="io.netty.util.HashedWheelTimer" level="OFF"/>
	<root level="WARN">
		<appender-ref ref="console"/>
	</root>
</configuration>
