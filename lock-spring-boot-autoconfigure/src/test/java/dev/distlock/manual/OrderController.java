package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class OrderController {

	@PostMapping("/orders/{orderId}/pay")
	@DistributedLock(name = "order", key = "#orderId")
	public String pay(@PathVariable long orderId) {
		return "Paid order " + orderId;
	}

	@ExceptionHandler(LockBusyException.class)
	@ResponseStatus(HttpStatus.CONFLICT)
	public String busy() {
		return "This order is already being paid";
	}

}
