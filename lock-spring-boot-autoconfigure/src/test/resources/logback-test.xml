<configuration>
	<appender name="console" class="ch.qos.logback.core.ConsoleAppender">
		<encoder>
			<pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n%ex{3}</pattern>
		</encoder>
	</appender>
	<logger name="io.lettuce" level="OFF"/>
	<logger name="io.lettuce.core.RedisChannelHandler" level="WARN"/>
	<logger name="redis.clients" level="ERROR"/>
	<root level="WARN">
		<appender-ref ref="console"/>
	</root>
</configuration>
