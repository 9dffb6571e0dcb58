<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
	xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
	<modelVersion>4.0.0</modelVersion>

	<parent>
		<groupId>dev.distlock</groupId>
		<artifactId>distlock-parent</artifactId>
		<version>0.1.0-SNAPSHOT</version>
	</parent>

	<artifactId>benchmarks</artifactId>
	<description>The lock against its peers</description>

	<properties>
		<spring-boot.run.skip>false</spring-boot.run.skip>
		<jmh.version>1.37</jmh.version>
		<!-- A jar from .ci/build-commit, to measure that version in the same run. -->
		<benchmarks.baseline></benchmarks.baseline>
		<!-- With false, only distlock, the baseline and the floor race. -->
		<benchmarks.peers>true</benchmarks.peers>
		<!-- How long each contender is measured in a race. -->
		<benchmarks.seconds>10</benchmarks.seconds>
		<!-- Below 1, this shrinks the races, "idle" and "waiters" for a trial run. -->
		<benchmarks.scale>1</benchmarks.scale>
		<!-- MySQL's server program. Without it, "idle" skips MySQL. -->
		<distlock.test.mysqld></distlock.test.mysqld>
		<!-- MongoDB's server program. -->
		<distlock.test.mongod>mongod</distlock.test.mongod>
	</properties>

	<dependencies>
		<dependency>
			<groupId>dev.distlock</groupId>
			<artifactId>lock-spring-boot-starter</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>dev.distlock</groupId>
			<artifactId>lock-store-mongodb</artifactId>
			<version>${project.version}</version>
		</dependency>
		<!-- The fixtures that start servers and instances, and what they need. -->
		<dependency>
			<groupId>dev.distlock</groupId>
			<artifactId>lock-spring-boot-autoconfigure</artifactId>
			<version>${project.version}</version>
			<type>test-jar</type>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-test</artifactId>
		</dependency>
		<dependency>
			<groupId>com.github.codemonstur</groupId>
			<artifactId>embedded-redis</artifactId>
		</dependency>
		<dependency>
			<groupId>redis.clients</groupId>
			<artifactId>jedis</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter-jdbc</artifactId>
		</dependency>
		<dependency>
			<groupId>org.postgresql</groupId>
			<artifactId>postgresql</artifactId>
		</dependency>
		<dependency>
			<groupId>org.mariadb.jdbc</groupId>
			<artifactId>mariadb-java-client</artifactId>
		</dependency>
		<dependency>
			<groupId>com.mysql</groupId>
			<artifactId>mysql-connector-j</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.data</groupId>
			<artifactId>spring-data-mongodb</artifactId>
		</dependency>
		<dependency>
			<groupId>com.h2database</groupId>
			<artifactId>h2</artifactId>
		</dependency>

		<dependency>
			<groupId>org.redisson</groupId>
			<artifactId>redisson</artifactId>
			<version>${redisson.version}</version>
		</dependency>
		<dependency>
			<groupId>org.springframework.integration</groupId>
			<artifactId>spring-integration-redis</artifactId>
		</dependency>
		<dependency>
			<groupId>org.springframework.integration</groupId>
			<artifactId>spring-integration-jdbc</artifactId>
		</dependency>
		<dependency>
			<groupId>net.javacrumbs.shedlock</groupId>
			<artifactId>shedlock-provider-jdbc-template</artifactId>
			<version>${shedlock.version}</version>
		</dependency>
		<dependency>
			<groupId>net.javacrumbs.shedlock</groupId>
			<artifactId>shedlock-provider-mongo</artifactId>
			<version>7.9.0</version>
		</dependency>
		<dependency>
			<groupId>com.baomidou</groupId>
			<artifactId>lock4j-redis-template-spring-boot-starter</artifactId>
			<version>${lock4j.version}</version>
		</dependency>
		<dependency>
			<groupId>io.micrometer</groupId>
			<artifactId>micrometer-registry-prometheus</artifactId>
		</dependency>
		<dependency>
			<groupId>org.hdrhistogram</groupId>
			<artifactId>HdrHistogram</artifactId>
			<version>2.2.2</version>
		</dependency>
		<dependency>
			<groupId>org.openjdk.jmh</groupId>
			<artifactId>jmh-core</artifactId>
			<version>${jmh.version}</version>
		</dependency>
	</dependencies>

	<build>
		<plugins>
			<plugin>
				<artifactId>maven-compiler-plugin</artifactId>
				<configuration>
					<annotationProcessorPaths combine.children="append">
						<path>
							<groupId>org.openjdk.jmh</groupId>
							<artifactId>jmh-generator-annprocess</artifactId>
							<version>${jmh.version}</version>
						</path>
					</annotationProcessorPaths>
				</configuration>
			</plugin>
			<plugin>
				<groupId>org.springframework.boot</groupId>
				<artifactId>spring-boot-maven-plugin</artifactId>
				<configuration>
					<mainClass>dev.distlock.benchmarks.Benchmarks</mainClass>
					<optimizedLaunch>false</optimizedLaunch>
					<!-- On 2 cores, the common pool that lock4j uses would start a thread for each task. -->
					<jvmArguments>-Djava.util.concurrent.ForkJoinPool.common.parallelism=32 -Xms2g -Xmx2g -XX:+AlwaysPreTouch -Dlogback.configurationFile=logback-benchmarks.xml</jvmArguments>
					<systemPropertyVariables>
						<benchmarks.baseline>${benchmarks.baseline}</benchmarks.baseline>
						<benchmarks.peers>${benchmarks.peers}</benchmarks.peers>
						<benchmarks.seconds>${benchmarks.seconds}</benchmarks.seconds>
						<benchmarks.scale>${benchmarks.scale}</benchmarks.scale>
						<distlock.test.mysqld>${distlock.test.mysqld}</distlock.test.mysqld>
						<distlock.test.mongod>${distlock.test.mongod}</distlock.test.mongod>
					</systemPropertyVariables>
				</configuration>
			</plugin>
		</plugins>
	</build>
</project>
