package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.context.annotation.Lazy;
import org.springframework.stereotype.Service;

@Service
public class ReferralService {

	private final ReferralService self;

	public ReferralService(@Lazy ReferralService self) {
		this.self = self;
	}

	public void reward(long referrerId) {
		// The field holds the proxy, so this call takes the lock.
		this.self.credit(referrerId);
	}

	@DistributedLock(name = "account", key = "#accountId")
	public void credit(long accountId) {
		// Your work goes here.
	}

}
