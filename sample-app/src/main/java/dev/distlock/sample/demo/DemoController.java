package dev.distlock.sample.demo;

import java.time.Duration;
import java.util.List;

import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;

import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The page's steps. The other instance's page calls them too, from another port. */
@RestController
@RequestMapping("/demo")
@CrossOrigin(originPatterns = { "http://127.0.0.1:[*]", "http://localhost:[*]" })
class DemoController {

	private final Instances instances;

	private final Timeline timeline;

	private final Failures failures;

	private final Race race;

	private final LongJob job;

	private final Stall stall;

	private final Accounts accounts;

	private final ForgottenKey forgotten;

	private final Deadlock deadlock;

	private final ScheduledJob scheduled;

	DemoController(Instances instances, Timeline timeline, Failures failures, Race race, LongJob job, Stall stall,
			Accounts accounts, ForgottenKey forgotten, Deadlock deadlock, ScheduledJob scheduled) {
		this.instances = instances;
		this.timeline = timeline;
		this.failures = failures;
		this.race = race;
		this.job = job;
		this.stall = stall;
		this.accounts = accounts;
		this.forgotten = forgotten;
		this.deadlock = deadlock;
		this.scheduled = scheduled;
	}

	@GetMapping("/instances")
	Instances.View instances() {
		return this.instances.view();
	}

	@GetMapping("/timeline")
	List<Timeline.Event> timeline() {
		return this.timeline.events();
	}

	@GetMapping("/ticks")
	ScheduledJob.View ticks() {
		return this.scheduled.view();
	}

	@GetMapping("/number")
	long get(@Valid Call call) {
		return this.race.get(call);
	}

	@PostMapping("/number")
	long set(@Valid Call call, @RequestParam int value) {
		return this.race.set(call, value);
	}

	@PostMapping("/add")
	long add(@Valid Call call, @RequestParam int amount, @RequestParam boolean locked) throws InterruptedException {
		return this.failures.shown(call,
				() -> locked ? this.race.add(call, amount) : this.race.addWithoutLock(call, amount));
	}

	@PostMapping("/job")
	LongJob.Report job(@Valid Call call, @RequestParam @Min(0) @Max(5) int leases) throws InterruptedException {
		return this.failures.shown(call, () -> this.job.run(call, leases));
	}

	@PostMapping("/write")
	Stall.Write write(@Valid Call call, @RequestParam boolean late) throws InterruptedException {
		return this.failures.shown(call, () -> late ? this.stall.writeLate(call) : this.stall.writeOnTime(call));
	}

	@GetMapping("/balance")
	long balance(@Valid Call call) {
		return this.accounts.balance(call.id());
	}

	@PostMapping("/balance")
	long open(@Valid Call call, @RequestParam int value) {
		this.accounts.open(call.id(), value);
		return value;
	}

	@PostMapping("/deposit")
	ForgottenKey.Deposit deposit(@Valid Call call, @RequestParam int amount, @RequestParam boolean guarded,
			@RequestParam(defaultValue = "false") boolean paused) throws InterruptedException {
		return this.failures.shown(call, () -> paused ? this.forgotten.depositWithPause(call, amount, guarded)
				: this.forgotten.deposit(call, amount, guarded));
	}

	@PostMapping("/forget")
	boolean forget(@Valid Call call) {
		return this.forgotten.forget(call);
	}

	@PostMapping("/resume")
	boolean resume(@Valid Call call) {
		return this.forgotten.resume(call);
	}

	@PostMapping("/nest")
	Deadlock.Outcome nest(@Valid Call call, @RequestParam @Min(0) @Max(90) int seconds) throws InterruptedException {
		return this.failures.shown(call, () -> this.deadlock.nest(call, Duration.ofSeconds(seconds)));
	}

}
