package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.OnUnavailable;

import org.springframework.stereotype.Service;

@Service
public class SearchIndex {

	@DistributedLock(name = "reindex", key = "#productId", onUnavailable = OnUnavailable.PROCEED)
	public String reindex(long productId) {
		// Doing this twice at once wastes time, but does no harm.
		return "Indexed product " + productId;
	}

}
