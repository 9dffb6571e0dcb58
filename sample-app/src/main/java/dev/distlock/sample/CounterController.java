package dev.distlock.sample;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Each endpoint answers with the counter's value. */
@RestController
@RequestMapping("/counter")
class CounterController {

	private final Counter counter;

	CounterController(Counter counter) {
		this.counter = counter;
	}

	@GetMapping
	long get() {
		return this.counter.get();
	}

	@PutMapping
	long set(@RequestParam int value) {
		this.counter.set(value);
		return value;
	}

	@PostMapping("/add")
	long add(@RequestParam int amount, @RequestParam(defaultValue = "true") boolean locked)
			throws InterruptedException {
		return locked ? this.counter.add(amount) : this.counter.addWithoutLock(amount);
	}

}
