package dev.distlock.internal.store.redis;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Sends a command together with its ASKING and its WAIT, over a blocking client. */
final class PipelineLink implements Link {

	private final Wire wire;

	private final RedisOptions options;

	private final boolean asking;

	private final PooledSender sender;

	PipelineLink(Wire wire, RedisOptions options, boolean asking) {
		this.wire = wire;
		this.options = options;
		this.asking = asking;
		this.sender = new PooledSender(options.commandTimeout());
	}

	@Override
	public CompletableFuture<Boolean> setIfAbsent(String key, String value, Duration expiry) {
		List<String> set = List.of("SET", key, value, "NX", "PX", Long.toString(expiry.toMillis()));
		return this.sender.send(() -> send(key, set, false).get(0) != null);
	}

	@Override
	public CompletableFuture<String> run(Script script, List<String> keys, String... arguments) {
		return this.sender.send(() -> {
			try {
				return run("EVALSHA", script.lua().getSha1(), script, keys, arguments);
			}
			catch (RuntimeException ex) {
				if (!Failures.says(ex, "NOSCRIPT")) {
					throw ex;
				}
				return run("EVAL", script.lua().getScriptAsString(), script, keys, arguments);
			}
		});
	}

	private String run(String verb, String body, Script script, List<String> keys, String... arguments) {
		List<String> command = new ArrayList<>(List.of(verb, body, Integer.toString(keys.size())));
		command.addAll(keys);
		command.addAll(List.of(arguments));
		List<Object> replies = send(keys.get(0), command, this.options.acks() > 0 && script.canGrant());
		String reply = new String((byte[]) replies.get(0), StandardCharsets.UTF_8);
		if (this.options.mustConfirm(script, reply)) {
			if (replies.get(1) instanceof RuntimeException refusal) {
				throw Failures.afterAWrite(Failures.ofCommand(refusal));
			}
			this.options.checkConfirmed((Long) replies.get(1));
		}
		return reply;
	}

	/** Returns the replies from the command's own on. */
	private List<Object> send(String key, List<String> command, boolean thenWait) {
		List<List<String>> commands = new ArrayList<>(
				this.asking ? List.of(List.of("ASKING"), command) : List.of(command));
		int own = commands.size() - 1;
		if (thenWait) {
			commands.add(List.of("WAIT", Integer.toString(this.options.acks()),
					Long.toString(this.options.ackTimeout().toMillis())));
		}
		List<Object> replies = this.wire.send(key, commands);
		if (replies.get(own) instanceof RuntimeException error) {
			throw error;
		}
		return replies.subList(own, replies.size());
	}

	@Override
	public void close() {
		this.sender.close();
	}

	/** Sends commands on one connection. An error reply is thrown, or is in the list. */
	interface Wire {

		List<Object> send(String key, List<List<String>> commands);

	}

}
