package com.example.shop;

import java.util.function.Supplier;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;

import org.springframework.stereotype.Service;

/** Runs what it is given under a lock, so that a test can look around from inside. */
@Service
public class Orders {

	@DistributedLock(name = "order", key = "#id", waitTime = "0")
	public <T> T change(String id, Supplier<T> work) {
		return work.get();
	}

	@DistributedLock(name = "order", key = "#id", waitTime = "0", mode = LockMode.SHARED)
	public <T> T read(String id, Supplier<T> work) {
		return work.get();
	}

}
