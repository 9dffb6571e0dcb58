package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;

@Service
public class ExportService {

	@DistributedLock(name = "export")
	public void export() {
		// As many callers as there are permits can be here at once.
	}

}
