package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.ReactiveLockTemplate;
import reactor.core.publisher.Mono;

import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class ReactiveOrderController {

	private final ReactiveLockTemplate locks;

	private final Gateway gateway;

	public ReactiveOrderController(ReactiveLockTemplate locks, Gateway gateway) {
		this.locks = locks;
		this.gateway = gateway;
	}

	@PostMapping("/orders/{orderId}/pay")
	@DistributedLock(name = "order", key = "#orderId", waitTime = "0", fenced = true)
	public Mono<String> pay(@PathVariable long orderId) {
		return this.locks.current().flatMap((lease) -> this.gateway.charge(orderId, lease.fencingToken()));
	}

	public interface Gateway {

		Mono<String> charge(long orderId, long fencingToken);

	}

}
