package dev.distlock.jpa;

import java.util.function.Supplier;

import jakarta.persistence.Basic;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;

/** Nothing may load this class before its {@link Enhancement}. */
@Entity(name = "Leaflet")
class Leaflet implements Supplier<String> {

	/** The compiler copies a constant, so that using it loads nothing. */
	static final String NAME = "Leaflet";

	@Id
	long id;

	@Basic(fetch = FetchType.LAZY)
	String text;

	@Override
	public String get() {
		return this.text;
	}

}
