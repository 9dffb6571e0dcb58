package dev.distlock.sample.demo;

import org.jspecify.annotations.Nullable;

import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** This instance's name and, if the launcher started two, where the other one is. */
@Component
public class Instances {

	private final String name;

	private volatile @Nullable Rival rival;

	Instances(Environment environment) {
		this.name = environment.getProperty("distributed-lock.instance-name", "pid " + ProcessHandle.current().pid());
	}

	/** Not a setting, since a free port is known only once its instance has started. */
	public void meet(Instances other, String url) {
		this.rival = new Rival(other.name, url);
	}

	String name() {
		return this.name;
	}

	View view() {
		return new View(this.name, this.rival);
	}

	record View(String name, @Nullable Rival rival) {
	}

	record Rival(String name, String url) {
	}

}
