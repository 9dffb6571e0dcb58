package dev.distlock.internal.store.redis.transport;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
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

	private final Map<Target, Member> members = new ConcurrentHashMap<>();

	private final AtomicBoolean refreshing = new AtomicBoolean();

	public ClusterDriver(Client client) {
		this.client = client;
	}

	public static int slot(String key) {
		return ClusterSlotHashUtil.calculateSlot(key.getBytes(StandardCharsets.UTF_8));
	}

	/**
	 * Returns another node in place of a failing master. That node redirects to the
	 * successor, long before the map is up to date.
	 */
	@Override
	public Node nodeFor(String key) {
		Address mapped = masterOf(key);
		Member master = (mapped != null) ? member(mapped, false) : null;
		if (master != null && !master.failing) {
			return master;
		}
		refresh();
		List<Member> all = new ArrayList<>(this.client.nodes().stream().map((node) -> member(node, false)).toList());
		Collections.shuffle(all);
		return all.stream().min(Comparator.comparing((node) -> node.failing)).orElseThrow();
	}

	@Override
	public @Nullable Address masterOf(String key) {
		return this.client.masterOf(slot(key));
	}

	/** While a master is failing, an error reply has come from another node. */
	@Override
	public boolean mayBeUp(String key, boolean replied) {
		Address mapped = masterOf(key);
		if (mapped == null) {
			return replied;
		}
		Member master = member(mapped, false);
		return master.node.mayBeUp(key, replied && !master.failing);
	}

	@Override
	public @Nullable Node after(Throwable failure, Node tried, String key) {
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
		return member(named.host().matches("\\??") ? onPort(named.port(), ((Member) tried).address) : named, asking);
	}

	/** Finds the node for a redirection that names only a port. */
	private Address onPort(int port, Address sender) {
		Address beside = new Address(sender.host(), port);
		List<Address> known = this.client.nodes();
		return known.contains(beside) ? beside
				: known.stream().filter((node) -> node.port() == port).findFirst().orElse(beside);
	}

	private Member member(Address address, boolean asking) {
		return this.members.computeIfAbsent(new Target(address, asking),
				(absent) -> new Member(address, this.client.open(address, asking)));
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
			if (member.failing && !known.contains(target.address()) && this.members.remove(target, member)) {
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

	/** A node, and whether its last command got no answer. */
	private static final class Member implements Node {

		private final Address address;

		private final Node node;

		private volatile boolean failing;

		Member(Address address, Node node) {
			this.address = address;
			this.node = node;
		}

		@Override
		public <T> CompletableFuture<T> lend(BooleanSupplier wanted, Function<Wire, CompletableFuture<T>> work) {
			return noteAnswer(this.node.lend(wanted, work));
		}

		@Override
		public <T> CompletableFuture<T> lendToConfirm(BooleanSupplier wanted,
				Function<Wire, CompletableFuture<T>> work) {
			return noteAnswer(this.node.lendToConfirm(wanted, work));
		}

		private <T> CompletableFuture<T> noteAnswer(CompletableFuture<T> sent) {
			return sent.whenComplete(
					(reply, failure) -> this.failing = failure != null && Failures.replyIn(failure).isEmpty());
		}

		@Override
		public void timedOut(long began) {
			this.failing = true;
			this.node.timedOut(began);
		}

		@Override
		public void listen(Subscription subscription) {
			this.node.listen(subscription);
		}

		@Override
		public void close() {
			this.node.close();
		}

	}

}
