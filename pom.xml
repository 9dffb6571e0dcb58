<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
	xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
	<modelVersion>4.0.0</modelVersion>

	<parent>
		<groupId>org.springframework.boot</groupId>
		<artifactId>spring-boot-starter-parent</artifactId>
		<version>4.2.0</version>
		<relativePath/>
	</parent>

	<groupId>dev.distlock</groupId>
	<artifactId>distlock-parent</artifactId>
	<version>0.1.0-SNAPSHOT</version>
	<packaging>pom</packaging>
	<name>distlock</name>
	<description>Distributed locks on Redis for Spring Boot</description>
	<!-- Otherwise Boot's licence would be inherited and published as ours. -->
	<licenses>
		<license/>
	</licenses>

	<modules>
		<module>lock-core</module>
		<module>lock-stores/redis</module>
		<module>lock-stores/jdbc</module>
		<module>lock-stores/mongodb</module>
		<module>lock-stores/tck</module>
		<module>lock-spring-boot-autoconfigure</module>
		<module>lock-spring-boot-starter</module>
		<module>lock-spring-boot-starter-jdbc</module>
		<module>lock-spring-boot-starter-mongodb</module>
		<module>sample-app</module>
	</modules>

	<properties>
		<java.version>17</java.version>
		<embedded-redis.version>1.4.4</embedded-redis.version>
		<lock4j.version>2.2.7</lock4j.version>
		<redisson.version>4.8.0</redisson.version>
		<shedlock.version>7.10.1</shedlock.version>
		<!-- Only the sample turns this off, so that "-am spring-boot:run" starts nothing else. -->
		<spring-boot.run.skip>true</spring-boot.run.skip>
		<!-- Only the library and the starters turn this off. Their installed POMs have no parent. -->
		<maven.install.skip>true</maven.install.skip>
		<automatic-module-name>dev.distlock.sample</automatic-module-name>
		<!-- A fixed date in every archive, so that the same sources give the same jars. -->
		<project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
		<excludedGroups>slow</excludedGroups>
		<!-- Many tests wait for a lease to run out, so they share the cores well. -->
		<forkCount>5</forkCount>
		<!-- These JVMs are too short-lived to repay the optimising compiler or the verifier. -->
		<argLine>-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m -XX:+UseSerialGC -Xms256m -Xmx1g -XX:MetaspaceSize=256m -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Ddistlock.test.keep-caches=true</argLine>
		<!-- The same order on every machine. -->
		<surefire.runOrder>alphabetical</surefire.runOrder>
		<!-- Futures here are chained for their effects; each chain ends in a handler. -->
		<errorprone>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/.* -Xep:FutureReturnValueIgnored:OFF -XepOpt:NullAway:OnlyNullMarked=true</errorprone>
	</properties>

	<dependencyManagement>
		<dependencies>
			<dependency>
				<groupId>com.github.codemonstur</groupId>
				<artifactId>embedded-redis</artifactId>
				<version>${embedded-redis.version}</version>
			</dependency>
		</dependencies>
	</dependencyManagement>

	<build>
		<pluginManagement>
			<plugins>
				<plugin>
					<!-- An application gets our dependencies, but not our parent or its choice of versions. -->
					<groupId>org.codehaus.mojo</groupId>
					<artifactId>flatten-maven-plugin</artifactId>
					<version>1.8.0</version>
					<configuration>
						<outputDirectory>${project.build.directory}</outputDirectory>
						<flattenedPomFilename>flattened-pom.xml</flattenedPomFilename>
						<pomElements>
							<description>resolve</description>
							<profiles>remove</profiles>
						</pomElements>
					</configuration>
					<executions>
						<execution>
							<phase>prepare-package</phase>
							<goals>
								<goal>flatten</goal>
							</goals>
						</execution>
					</executions>
				</plugin>
				<plugin>
					<!-- Fails if the library uses a dependency that it does not declare. -->
					<artifactId>maven-dependency-plugin</artifactId>
					<executions>
						<execution>
							<phase>prepare-package</phase>
							<goals>
								<goal>analyze-only</goal>
							</goals>
							<configuration>
								<failOnWarning>true</failOnWarning>
								<ignoreNonCompile>true</ignoreNonCompile>
								<!-- Tests may use what the starters bring, and the goal has no switch to leave them out. -->
								<excludedClasses>
									<pattern>dev\.distlock\..*Tests(\$.*)?</pattern>
									<pattern>dev\.distlock\.(annotation|async|chaos|configuration|failover|guard|jpa|jvm|keys|kotlin|leases|lifecycle|manual|migration|observability|outages|sharing|stores|support|transactions)\..*</pattern>
								</excludedClasses>
								<ignoredUsedUndeclaredDependencies>
									<pattern>org.assertj</pattern>
									<pattern>org.awaitility</pattern>
									<pattern>org.junit.*</pattern>
								</ignoredUsedUndeclaredDependencies>
							</configuration>
						</execution>
					</executions>
				</plugin>
				<plugin>
					<artifactId>maven-jar-plugin</artifactId>
					<configuration>
						<archive>
							<manifestEntries>
								<Automatic-Module-Name>${automatic-module-name}</Automatic-Module-Name>
							</manifestEntries>
						</archive>
					</configuration>
				</plugin>
				<plugin>
					<artifactId>maven-source-plugin</artifactId>
					<executions>
						<execution>
							<goals>
								<goal>jar-no-fork</goal>
							</goals>
						</execution>
					</executions>
				</plugin>
				<plugin>
					<artifactId>maven-javadoc-plugin</artifactId>
					<configuration>
						<doctitle>distlock ${project.version}</doctitle>
						<windowtitle>distlock ${project.version}</windowtitle>
						<!-- The default is a copyright line with no holder. -->
						<bottom>distlock ${project.version}</bottom>
						<sourceFileIncludes>
							<include>dev/distlock/*.java</include>
							<include>dev/distlock/mongodb/*.java</include>
							<include>dev/distlock/spi/*.java</include>
							<include>dev/distlock/tck/*.java</include>
							<include>dev/distlock/test/*.java</include>
						</sourceFileIncludes>
						<!-- The module name is only an automatic one. -->
						<legacyMode>true</legacyMode>
						<doclint>all,-missing</doclint>
						<quiet>true</quiet>
						<detectJavaApiLink>false</detectJavaApiLink>
						<detectOfflineLinks>false</detectOfflineLinks>
						<additionalOptions>
							<option>--no-platform-links</option>
							<!-- Resolves the internal types that are not documented. It runs in target/reports/apidocs. -->
							<option>--source-path ../../../src/main/java</option>
						</additionalOptions>
					</configuration>
					<executions>
						<execution>
							<goals>
								<goal>jar</goal>
							</goals>
						</execution>
					</executions>
				</plugin>
			</plugins>
		</pluginManagement>
		<plugins>
			<plugin>
				<groupId>io.spring.javaformat</groupId>
				<artifactId>spring-javaformat-maven-plugin</artifactId>
				<version>0.0.48</version>
				<executions>
					<execution>
						<phase>validate</phase>
						<goals>
							<goal>validate</goal>
						</goals>
					</execution>
				</executions>
			</plugin>
			<plugin>
				<artifactId>maven-compiler-plugin</artifactId>
				<configuration>
					<failOnWarning>true</failOnWarning>
					<annotationProcessorPaths>
						<path>
							<groupId>com.google.errorprone</groupId>
							<artifactId>error_prone_core</artifactId>
							<version>2.42.0</version>
						</path>
						<path>
							<groupId>com.uber.nullaway</groupId>
							<artifactId>nullaway</artifactId>
							<version>0.14.4</version>
						</path>
						<path>
							<groupId>org.springframework.boot</groupId>
							<artifactId>spring-boot-configuration-processor</artifactId>
						</path>
					</annotationProcessorPaths>
					<compilerArgs>
						<arg>-XDcompilePolicy=simple</arg>
						<arg>--should-stop=ifError=FLOW</arg>
					</compilerArgs>
				</configuration>
				<executions>
					<execution>
						<id>default-compile</id>
						<configuration>
							<compilerArgs combine.children="append">
								<arg>${errorprone} -Xep:NullAway:ERROR</arg>
							</compilerArgs>
						</configuration>
					</execution>
					<execution>
						<id>default-testCompile</id>
						<configuration>
							<compilerArgs combine.children="append">
								<arg>${errorprone} -Xep:NullAway:OFF</arg>
							</compilerArgs>
						</configuration>
					</execution>
				</executions>
			</plugin>
		</plugins>
	</build>

	<profiles>
		<profile>
			<!-- Adds the other topologies and clients, the slower faults and a short chaos run. -->
			<id>faults</id>
			<properties>
				<excludedGroups>nothing</excludedGroups>
				<!-- Fewer, since failovers need time on a core. -->
				<forkCount>3</forkCount>
			</properties>
		</profile>
		<profile>
			<id>benchmarks</id>
			<modules>
				<module>benchmarks</module>
			</modules>
		</profile>
	</profiles>
</project>
