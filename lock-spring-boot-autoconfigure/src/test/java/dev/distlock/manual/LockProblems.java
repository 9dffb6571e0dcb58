package dev.distlock.manual;

import dev.distlock.LockBusyException;
import dev.distlock.LockUnavailableException;

import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

@RestControllerAdvice
public class LockProblems {

	@ExceptionHandler(LockBusyException.class)
	ResponseEntity<String> busy() {
		return ResponseEntity.status(409).body("This is already in progress");
	}

	@ExceptionHandler(LockUnavailableException.class)
	ResponseEntity<String> unavailable() {
		return ResponseEntity.status(503).body("Try again later");
	}

}
