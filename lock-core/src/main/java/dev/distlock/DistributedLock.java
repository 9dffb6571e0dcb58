package dev.distlock;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method only while it holds a lock that all instances share. The lock
 * belongs to the calling thread and re-enters on it, as with
 * {@link LockTemplate#execute(String, LockCallback)}, and a call fails with the same
 * exceptions.
 * <p>
 * A method that returns a {@code CompletionStage} keeps the lock until that completes,
 * and does not re-enter. One that returns a publisher, or a Kotlin suspend function,
 * waits without a thread, starts on a library thread, and keeps the lock until its work
 * ends. Inside a transaction, the lock is also kept until that completes. The application
 * does not start if a method would run without its lock.
 * <p>
 * A {@code @Scheduled} method runs once for each tick of its schedule, on one of all the
 * instances. Any other call of that method is an ordinary locked call.
 * <p>
 * One of {@link #key()} and {@link #name()} is required. Times take Spring Boot's forms
 * ({@code 5s}, {@code PT5S}) and <code>${...}</code> placeholders. A time that is left
 * empty comes from the {@code distributed-lock} settings.
 * <p>
 * A method may have several, also through annotations of your own. Their keys are taken
 * as one lease, in sorted order, all or none.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Repeatable(DistributedLock.List.class)
@Target({ ElementType.METHOD, ElementType.ANNOTATION_TYPE })
public @interface DistributedLock {

	/**
	 * A SpEL expression over the arguments, {@code #root} and {@code @beans}, such as
	 * {@code #order.id} or {@code #root.methodName}. Its result is plain text and is
	 * never evaluated. A collection or an array locks each of its elements, up to 1,000.
	 * In place of an expression, <code>${a.property}</code> gives that property's text.
	 * <p>
	 * A value is refused if an equal value could give another text, such as a
	 * {@code BigDecimal} with decimal places, a date with a time zone or an unsorted map.
	 * @return the expression
	 */
	String key() default "";

	/**
	 * The text in front of the key, as in {@code order:42}. With no key, the name alone
	 * is locked. It is plain text, in which <code>${a.property}</code> gives that
	 * property's text. An expression is refused.
	 * @return the name
	 */
	String name() default "";

	/**
	 * How long to wait for a busy lock; {@code 0} tries once.
	 * @return the time
	 */
	String waitTime() default "";

	/**
	 * How long a crashed holder blocks others. A live holder's lease is renewed.
	 * @return the time
	 */
	String leaseTime() default "";

	/**
	 * How long others stay out, counted from the acquisition, even if the method ends or
	 * throws sooner. No thread waits for it.
	 * @return the time
	 */
	String minHoldTime() default "";

	/**
	 * Whether {@link #minHoldTime()} applies only if the method succeeds. If it throws,
	 * or the transaction that keeps the lock rolls back, the lock is free at once.
	 * @return true to keep others out only after a success
	 */
	boolean minHoldOnlyOnSuccess() default false;

	/**
	 * When renewal stops and the lock is lost, even if the method is still running.
	 * @return the time
	 */
	String maxHoldTime() default "";

	/**
	 * Whether other shared holders may be there at the same time. Permits, here or under
	 * {@code locks.<name>}, make every mode shared.
	 * @return the mode
	 */
	LockMode mode() default LockMode.EXCLUSIVE;

	/**
	 * How many may hold the lock at once, which implies the shared mode. With 0, the
	 * number comes from {@code locks.<name>.permits}, if that is set.
	 * @return the number
	 */
	int permits() default 0;

	/**
	 * Whether to fetch a {@link Lease#fencingToken() fencing token} before the method
	 * starts. The method reads it from {@link LockTemplate#current()}.
	 * @return true to fetch one
	 */
	boolean fenced() default false;

	/**
	 * Whether the database checks, in each transaction that the method commits, that no
	 * other holder has taken over. If one has, the transaction rolls back with
	 * {@link LockLostException}. The lock must be exclusive, be taken outside any
	 * transaction, and cover work on the calling thread. False leaves it to the setting
	 * {@code guard-commit}.
	 * @return true to guard the commits
	 */
	boolean guardCommit() default false;

	/**
	 * Whether what the method reads from the database must be fresh. The lock then
	 * refreshes what JPA and MyBatis have cached on this thread, and is refused where
	 * that cannot help, as inside a transaction that already has a snapshot. False says
	 * that the lock guards nothing in the database. True leaves it to the setting
	 * {@code locks.<name>.fresh-reads}.
	 * @return false for no refresh and no refusal
	 */
	boolean freshReads() default true;

	/**
	 * What to do if somebody else holds the lock, unless a {@link #fallback()} handles a
	 * busy lock.
	 * @return the policy
	 */
	OnBusy onBusy() default OnBusy.THROW;

	/**
	 * What to do while the store cannot be reached. {@code THROW} leaves it to
	 * {@code locks.<name>.on-unavailable}. A fenced or guarded lock cannot proceed.
	 * @return the policy
	 */
	OnUnavailable onUnavailable() default OnUnavailable.THROW;

	/**
	 * A method of the same bean to run, with no lock, if this lock is not acquired. It
	 * has the same parameters, and optionally a last one whose exception type picks the
	 * failures that it handles. With no exception parameter, it runs only when the lock
	 * is busy. It never runs after the method has started. Its own advice, such as
	 * {@code @Transactional}, applies.
	 * @return the method's name
	 */
	String fallback() default "";

	/**
	 * A SpEL expression, as for the key. When it is false, the method runs with no lock.
	 * @return the expression
	 */
	String condition() default "";

	/**
	 * Whether a {@code @Scheduled} method makes up for a tick that was missed, or whose
	 * instance died during the run. Several such ticks give one run. A tick may then
	 * start more than once, so the work must be safe to repeat.
	 * @return true to run such a tick as soon as an instance can
	 */
	boolean catchUp() default false;

	/**
	 * Whether every instance runs a {@code @Scheduled} method, one at a time, in place of
	 * one instance for each tick.
	 * @return true to make each scheduled call an ordinary locked call
	 */
	boolean everyInstance() default false;

	/** Holds the annotations of a method that has several. The compiler writes it. */
	@Documented
	@Retention(RetentionPolicy.RUNTIME)
	@Target({ ElementType.METHOD, ElementType.ANNOTATION_TYPE })
	@interface List {

		/**
		 * The locks.
		 * @return the annotations
		 */
		DistributedLock[] value();

	}

}
