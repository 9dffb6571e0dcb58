package dev.distlock.manual;

import java.util.concurrent.CompletableFuture;

import dev.distlock.DistributedLock;
import reactor.core.publisher.Mono;

import org.springframework.stereotype.Service;

@Service
public class QuoteService {

	private final Supplier supplier;

	public QuoteService(Supplier supplier) {
		this.supplier = supplier;
	}

	// Locked until the returned future completes.
	@DistributedLock(name = "quote", key = "#product")
	public CompletableFuture<Integer> refresh(String product) {
		return this.supplier.fetchPrice(product);
	}

	// Locked from each subscription until the Mono ends.
	@DistributedLock(name = "quote", key = "#product")
	public Mono<Integer> refreshReactively(String product) {
		return Mono.fromFuture(() -> this.supplier.fetchPrice(product));
	}

	public interface Supplier {

		CompletableFuture<Integer> fetchPrice(String product);

	}

}
