package dev.distlock.internal.options;

import java.util.Arrays;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

/** What one source says about a lock: values for some of the options. Immutable. */
public final class Overrides {

	public static final Overrides NONE = new Overrides(new Object[Option.all().size()]);

	/** By the position of their option. */
	private final @Nullable Object[] values;

	private Overrides(@Nullable Object[] values) {
		this.values = values;
	}

	/** With null, it changes nothing. */
	public <T> Overrides with(Option<T> option, @Nullable T value) {
		return (value != null) ? replace(option, value) : this;
	}

	Overrides without(Option<?> option) {
		return replace(option, null);
	}

	private Overrides replace(Option<?> option, @Nullable Object value) {
		@Nullable Object[] changed = this.values.clone();
		changed[option.position] = value;
		return new Overrides(changed);
	}

	/** For a source that cannot tell "false" from "not set". */
	Overrides withFlag(Option<Boolean> option, boolean set) {
		return set ? with(option, true) : this;
	}

	/** Fills the gaps from the source below. */
	public Overrides over(Overrides below) {

		@Nullable Object[] filled = new Object[this.values.length];
		Arrays.setAll(filled, (i) -> (this.values[i] != null) ? this.values[i] : below.values[i]);
		return new Overrides(filled);
	}

	/** Combines two annotations of one method, each option by its own rule. */
	Overrides and(Overrides others) {
		@Nullable Object[] combined = this.values.clone();
		Option.all().forEach((option) -> combined[option.position] = combine(option, others));
		return new Overrides(combined);
	}

	private <T> @Nullable T combine(Option<T> option, Overrides others) {
		T own = find(option);
		T other = others.find(option);
		return (own != null && other != null) ? option.combine.apply(own, other) : own;
	}

	/** Returns the value, or else the option's built-in one, or else null. */
	@SuppressWarnings("unchecked")
	public <T> @Nullable T find(Option<T> option) {
		T value = (T) this.values[option.position];
		return (value != null) ? value : option.builtIn;
	}

	/** As {@link #find}, for an option that must have a value. */
	public <T> T get(Option<T> option) {
		return Objects.requireNonNull(find(option), option.toString());
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof Overrides that && Arrays.equals(this.values, that.values);
	}

	@Override
	public int hashCode() {
		return Arrays.hashCode(this.values);
	}

}
