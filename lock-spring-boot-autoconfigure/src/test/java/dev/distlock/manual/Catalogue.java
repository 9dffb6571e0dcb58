package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;

import org.springframework.stereotype.Service;

@Service
public class Catalogue {

	@DistributedLock(name = "catalogue", mode = LockMode.SHARED)
	public void read() {
		// Any number of readers can be here at once.
	}

	@DistributedLock(name = "catalogue")
	public void rebuild() {
		// A writer is here alone, with no readers.
	}

}
