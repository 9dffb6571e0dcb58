package dev.distlock.manual;

import dev.distlock.LockRequest;
import dev.distlock.LockTemplate;

import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.stereotype.Service;

@Service
public class PriceCache {

	private final LockTemplate locks;

	private final Cache cache;

	private final PriceList priceList;

	public PriceCache(LockTemplate locks, CacheManager caches, PriceList priceList) {
		this.locks = locks;
		this.cache = caches.getCache("prices");
		this.priceList = priceList;
	}

	public Integer price(String product) {
		Integer cached = this.cache.get(product, Integer.class);
		if (cached != null) {
			return cached;
		}
		return this.locks.execute(LockRequest.of(product).name("price"), (lease) -> {
			Integer price = this.cache.get(product, Integer.class);
			if (price == null) {
				price = this.priceList.lookUp(product);
				this.cache.put(product, price);
			}
			return price;
		});
	}

	public interface PriceList {

		int lookUp(String product);

	}

}
