package dev.distlock.migration;

import java.util.concurrent.locks.Lock;

import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.stereotype.Service;

@Service
public class ReportWriter {

	private final LockRegistry<?> registry;

	private final Reports reports;

	public ReportWriter(LockRegistry<?> registry, Reports reports) {
		this.registry = registry;
		this.reports = reports;
	}

	public void writeUnlessBusy() {
		Lock lock = this.registry.obtain("report");
		if (lock.tryLock()) {
			try {
				this.reports.write();
			}
			finally {
				lock.unlock();
			}
		}
	}

}
