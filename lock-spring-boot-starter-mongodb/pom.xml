<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
	xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
	<modelVersion>4.0.0</modelVersion>

	<parent>
		<groupId>dev.distlock</groupId>
		<artifactId>distlock-parent</artifactId>
		<version>0.1.0-SNAPSHOT</version>
	</parent>

	<artifactId>lock-spring-boot-starter-mongodb</artifactId>
	<description>The one dependency for an application that keeps its locks in MongoDB</description>

	<properties>
		<maven.install.skip>false</maven.install.skip>
		<automatic-module-name>dev.distlock.starter.mongodb</automatic-module-name>
	</properties>

	<dependencies>
		<dependency>
			<groupId>dev.distlock</groupId>
			<artifactId>lock-spring-boot-autoconfigure</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>dev.distlock</groupId>
			<artifactId>lock-store-mongodb</artifactId>
			<version>${project.version}</version>
		</dependency>
		<dependency>
			<groupId>org.springframework.boot</groupId>
			<artifactId>spring-boot-starter</artifactId>
		</dependency>
	</dependencies>

	<build>
		<plugins>
			<plugin>
				<groupId>org.codehaus.mojo</groupId>
				<artifactId>flatten-maven-plugin</artifactId>
			</plugin>
		</plugins>
	</build>
</project>
