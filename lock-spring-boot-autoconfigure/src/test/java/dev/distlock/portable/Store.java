package dev.distlock.portable;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;

import dev.distlock.DistributedLock;
import jakarta.persistence.CascadeType;
import jakarta.persistence.CollectionTable;
import jakarta.persistence.Column;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import org.hibernate.annotations.SQLRestriction;

import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** A web application with JPA and Boot's defaults, so with open-in-view. */
@SpringBootConfiguration
@EnableAutoConfiguration
@EnableJpaRepositories(considerNestedRepositories = true)
@Import({ Store.Shop.class, Store.Web.class })
class Store {

	interface Products extends JpaRepository<Product, Long> {

	}

	@Entity(name = "Product")
	static class Product {

		@Id
		long id;

		int stock;

		@Transient
		boolean soldOut;

		@Embedded
		Size size;

		@ManyToOne(fetch = FetchType.LAZY)
		Maker maker;

		@OneToMany(cascade = CascadeType.ALL, orphanRemoval = true)
		@JoinColumn(name = "product_id", nullable = false)
		List<Review> reviews = new ArrayList<>();

		@ElementCollection
		@CollectionTable(name = "tag")
		@Column(name = "text")
		Set<String> tags = new HashSet<>();

		@PostLoad
		void derive() {
			this.soldOut = this.stock == 0;
		}

	}

	@Embeddable
	static class Size {

		int width;

	}

	@Entity(name = "Review")
	static class Review {

		@Id
		long id;

		int stars;

	}

	@Entity(name = "Maker")
	static class Maker {

		@Id
		long id;

		int rating;

		@OneToOne(mappedBy = "maker")
		Booking booking;

		int rating() {
			return this.rating;
		}

	}

	@Entity(name = "Ledger")
	static class Ledger {

		@Id
		long id;

		@Version
		int version;

		int total;

		@OneToMany(mappedBy = "ledger")
		List<Booking> bookings;

	}

	@Entity(name = "Booking")
	@SQLRestriction("cancelled = false")
	static class Booking {

		@Id
		long id;

		boolean cancelled;

		@ManyToOne
		Ledger ledger;

		@OneToOne
		Maker maker;

	}

	static class Shop {

		private final Products products;

		Shop(Products products) {
			this.products = products;
		}

		@DistributedLock(name = "product", key = "#id", waitTime = "60s")
		@Transactional
		public boolean sell(long id) {
			Product product = this.products.findById(id).orElseThrow();
			if (product.stock == 0) {
				return false;
			}
			product.stock--;
			return true;
		}

		@DistributedLock(name = "busy", waitTime = "0", fallback = "widen")
		public void reserve(long id) {
		}

		@Transactional
		public void widen(long id) {
			this.products.findById(id).orElseThrow().size.width++;
		}

	}

	@RestController
	static class Web {

		/** What the next request to {@code /run} does. */
		final Queue<FutureTask<?>> scenarios = new ConcurrentLinkedQueue<>();

		volatile Runnable afterLookUp;

		private final Products products;

		private final Shop shop;

		Web(Products products, Shop shop) {
			this.products = products;
			this.shop = shop;
		}

		@PostMapping("/products/{id}/buy")
		String buy(@PathVariable long id) {
			if (this.products.findById(id).isEmpty()) {
				return "unknown";
			}
			this.afterLookUp.run();
			return this.shop.sell(id) ? "sold" : "sold out";
		}

		@PostMapping("/run")
		void run() {
			this.scenarios.remove().run();
		}

	}

}
