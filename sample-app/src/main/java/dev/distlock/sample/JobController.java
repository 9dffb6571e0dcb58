package dev.distlock.sample;

import java.time.Duration;

import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;

import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class JobController {

	private final Jobs jobs;

	JobController(Jobs jobs) {
		this.jobs = jobs;
	}

	@PostMapping("/jobs/{bizCode}")
	Finished run(@PathVariable @NotBlank @Size(max = 200) String bizCode,
			@RequestParam(defaultValue = "15") @Min(0) @Max(600) int seconds) throws InterruptedException {
		this.jobs.run(bizCode, Duration.ofSeconds(seconds));
		return new Finished(bizCode, seconds);
	}

	record Finished(String bizCode, int seconds) {
	}

}
