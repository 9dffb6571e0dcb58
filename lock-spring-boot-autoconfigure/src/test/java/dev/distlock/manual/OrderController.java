package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class OrderController {

	@PostMapping("/orders/{orderId}/pay")
	@DistributedLock(name = "order", key = "#orderId")
	public String pay(@PathVariable long orderId) {
		return "Paid order " + orderId;
	}

}
