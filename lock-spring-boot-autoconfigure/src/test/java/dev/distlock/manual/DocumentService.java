package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;

import org.springframework.stereotype.Service;

@Service
public class DocumentService {

	@DistributedLock(name = "document", key = "#source", mode = LockMode.SHARED)
	@DistributedLock(name = "document", key = "#target")
	public void copy(String source, String target) {
		// Others may read the source meanwhile, but nobody else uses the target.
	}

}
