package dev.distlock.internal.store.redis.transport;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import dev.distlock.internal.support.Threads;
import dev.distlock.internal.support.TimeLimits;
import org.jspecify.annotations.Nullable;

import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * Routes by the client's map of the Cluster, and follows redirections itself. A client
 * that followed them would send a write and its WAIT to different servers, and could
 * repeat a release without our knowledge.
 */
public final class ClusterDriver implements Driver {

	/** The host may be a name, an IPv6 address, or empty or "?" if it is not known. */
	private static final Pattern REDIRECTION = Pattern.compile("(MOVED|ASK) \\d+ \\[?(\\S*?)]?:(\\d{1,5})\\b");

	private static final long REFRESH_PAUSE = TimeUnit.SECONDS.toNanos(1);

	private final Client client;

	private final Map<Target, Node> members = new ConcurrentHashMap<>();

	private final AtomicBoolean refreshing = new AtomicBoolean();

	private volatile boolean closed;

	public ClusterDriver(Client client) {
		this.client = client;
	}

	public static int slot(String key) {
		return ClusterSlotHashUtil.calculateSlot(key.getBytes(StandardCharsets.UTF_8));
	}

	/**
	 * Returns another node in place of a silent master. That node redirects to the
	 * successor, long before the map is up to date.
	 */
	@Override
	public Node nodeFor(String key) {
		Address mapped = masterOf(key);
		Node master = (mapped != null) ? member(mapped, false) : null;
		if (master != null && !master.silent) {
			return master;
		}
		refresh();
		List<Node> all = new ArrayList<>(this.client.nodes().stream().map((node) -> member(node, false)).toList());
		Collections.shuffle(all);
		return all.stream().min(Comparator.comparing((node) -> node.silent)).orElseThrow();
	}

	@Override
	public @Nullable Address masterOf(String key) {
		return this.client.masterOf(slot(key));
	}

	/** While a master is silent, an error reply has come from another node. */
	@Override
	public boolean mayBeUp(String key, boolean replied) {
		Address mapped = masterOf(key);
		if (mapped == null) {
			return replied;
		}
		Node master = member(mapped, false);
		return master.mayBeUp(key, replied && !master.silent);
	}

	@Override
	public @Nullable Node after(Throwable failure, Node tried, String key) {
		if (this.closed) {
			// Another node would open connections that nobody closes.
			return null;
		}
		String reply = Failures.replyIn(failure);
		Matcher redirection = REDIRECTION.matcher(reply);
		if (!redirection.lookingAt()) {
			return reply.isEmpty() ? nodeFor(key) : null;
		}
		boolean asking = redirection.group(1).equals("ASK");
		if (!asking) {
			refresh();
		}
		Address named = new Address(redirection.group(2), Integer.parseInt(redirection.group(3)));
		if (!named.host().matches("\\??")) {
			return member(named, asking);
		}
		// The sender may have been dropped from the map meanwhile.
		return addressOf(tried).map((sender) -> member(onPort(named.port(), sender), asking))
			.orElseGet(() -> nodeFor(key));
	}

	private Optional<Address> addressOf(Node node) {
		return this.members.entrySet()
			.stream()
			.filter((member) -> member.getValue().equals(node))
			.map((member) -> member.getKey().address())
			.findAny();
	}

	/** Finds the node for a redirection that names only a port. */
	private Address onPort(int port, Address sender) {
		Address beside = new Address(sender.host(), port);
		List<Address> known = this.client.nodes();
		return known.contains(beside) ? beside
				: known.stream().filter((node) -> node.port() == port).findFirst().orElse(beside);
	}

	private Node member(Address address, boolean asking) {
		return this.members.computeIfAbsent(new Target(address, asking), (absent) -> this.client.open(address, asking));
	}

	/** Reloads the map in the background, at most once a second. */
	private void refresh() {
		if (this.refreshing.compareAndSet(false, true)) {
			CompletableFuture.runAsync(this::reload, (task) -> Threads.named("topology").newThread(task).start())
				.whenComplete((done, failure) -> TimeLimits.after(REFRESH_PAUSE, () -> this.refreshing.set(false)));
		}
	}

	private void reload() {
		this.client.refresh();
		List<Address> known = this.client.nodes();
		this.members.forEach((target, member) -> {
			if (member.silent && !known.contains(target.address()) && this.members.remove(target, member)) {
				member.close();
			}
		});
	}

	@Override
	public boolean uses(Node node) {
		return this.members.containsValue(node);
	}

	@Override
	public boolean isCurrent() {
		return this.client.isCurrent();
	}

	@Override
	public void close() {
		this.closed = true;
		this.members.values().forEach(Node::close);
		this.client.close();
	}

	/**
	 * What a Cluster client knows. Only {@link #refresh()} and {@link #close()} may
	 * block.
	 */
	public interface Client {

		@Nullable Address masterOf(int slot);

		List<Address> nodes();

		void refresh();

		/** With {@code asking}, every command to the node follows an ASKING. */
		Node open(Address address, boolean asking);

		boolean isCurrent();

		default void close() {
		}

	}

	private record Target(Address address, boolean asking) {
	}

}
