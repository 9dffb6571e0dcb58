package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class InventoryService {

	private final ProductRepository products;

	public InventoryService(ProductRepository products) {
		this.products = products;
	}

	@DistributedLock(name = "product", key = "#productId")
	@Transactional
	public boolean sell(long productId) {
		Product product = this.products.findById(productId).orElseThrow();
		if (product.stock == 0) {
			return false;
		}
		product.stock--;
		return true;
	}

}
