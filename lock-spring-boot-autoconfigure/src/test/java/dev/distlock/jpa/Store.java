package dev.distlock.jpa;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

import dev.distlock.DistributedLock;
import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.CollectionTable;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MapKeyColumn;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.OrderBy;
import jakarta.persistence.OrderColumn;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.ColumnDefault;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.ParamDef;
import org.hibernate.annotations.SQLRestriction;

import org.springframework.beans.factory.support.MergedBeanDefinitionPostProcessor;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.transaction.annotation.Propagation;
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

	/** Sets an initializer before any post-processor could, as a bean method would. */
	@Bean
	static MergedBeanDefinitionPostProcessor initializer() {
		Consumer<EntityManager> initializer = (manager) -> manager.setProperty("store", "initialized");
		return (definition, type, name) -> {
			if (AbstractEntityManagerFactoryBean.class.isAssignableFrom(type)) {
				definition.getPropertyValues().add("entityManagerInitializer", initializer);
			}
		};
	}

	interface Products extends JpaRepository<Product, Long> {

	}

	@Entity(name = "Product")
	@FilterDef(name = "except", defaultCondition = "text <> :text",
			parameters = @ParamDef(name = "text", type = String.class))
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
		@Filter(name = "except")
		Set<String> tags = new HashSet<>();

		@PostLoad
		void derive() {
			this.soldOut = this.stock == 0;
		}

	}

	@Embeddable
	static class Size {

		int width;

		Integer height;

	}

	@Entity(name = "Review")
	@FilterDef(name = "liked", defaultCondition = "stars >= 0", autoEnabled = true, applyToLoadByKey = true)
	@Filter(name = "liked")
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

		@Lob
		String story;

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
		@OrderBy("position")
		List<Booking> bookings;

	}

	@Entity(name = "Booking")
	@SQLRestriction("cancelled = false")
	static class Booking {

		@Id
		long id;

		boolean cancelled;

		@Column(name = "place")
		Integer position;

		@ElementCollection
		@CollectionTable(name = "guest")
		@Column(name = "name")
		Set<String> guests = new HashSet<>();

		@ManyToOne
		Ledger ledger;

		@OneToOne
		Maker maker;

	}

	@Entity(name = "Price")
	@Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
	static class Price {

		@Id
		long id;

		int cents;

	}

	@Entity(name = "Ticket")
	@SuppressWarnings("serial")
	static class Ticket implements Serializable {

		@Id
		long id;

		@ElementCollection
		Set<String> notes = new HashSet<>();

	}

	/** It is inserted as it is saved, and before its collections. */
	@Entity(name = "Cart")
	static class Cart {

		@Id
		@GeneratedValue(strategy = GenerationType.IDENTITY)
		Long id;

		String language;

		@ElementCollection
		@CollectionTable(name = "line")
		List<Line> lines = new ArrayList<>();

		@ManyToMany(cascade = CascadeType.PERSIST)
		Set<Coupon> coupons = new HashSet<>();

		@PostLoad
		void fillIn() {
			this.language = Objects.requireNonNullElse(this.language, "en");
		}

	}

	@Embeddable
	static class Line {

		int quantity;

		Instant due;

		@Column(precision = 9, scale = 2)
		BigDecimal price;

	}

	/** Its hash follows its data, as with Lombok's {@code @Data}. */
	@Entity(name = "Coupon")
	static class Coupon {

		@Id
		@GeneratedValue(strategy = GenerationType.IDENTITY)
		Long id;

		int percent;

		@ColumnDefault("7")
		@Column(insertable = false)
		Integer days;

		@Override
		public boolean equals(Object other) {
			return other instanceof Coupon that && this.percent == that.percent;
		}

		@Override
		public int hashCode() {
			return this.percent;
		}

	}

	/** It has the less usual kinds of attribute. */
	@Entity(name = "Recipe")
	static class Recipe {

		@Id
		long id;

		int servings;

		@Convert(converter = Title.Text.class)
		Title title;

		Instant edited;

		@Column(precision = 9, scale = 2)
		BigDecimal cost;

		@Embedded
		Method method;

		@ElementCollection
		@CollectionTable(name = "tool")
		@Column(name = "name")
		@OrderColumn(name = "place")
		String[] tools;

		@ElementCollection
		@CollectionTable(name = "ingredient")
		@MapKeyColumn(name = "name")
		@Column(name = "grams")
		Map<String, Integer> ingredients;

	}

	@Embeddable
	static class Method {

		int minutes;

		@ElementCollection
		@CollectionTable(name = "step")
		@Column(name = "text")
		@OrderColumn(name = "place")
		List<String> steps;

	}

	/** It has no {@code equals()}. */
	static class Title {

		final String text;

		Title(String text) {
			this.text = text;
		}

		static class Text implements AttributeConverter<Title, String> {

			@Override
			public String convertToDatabaseColumn(Title title) {
				return (title != null) ? title.text : null;
			}

			@Override
			public Title convertToEntityAttribute(String text) {
				return (text != null) ? new Title(text) : null;
			}

		}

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

		@DistributedLock(name = "product", key = "#id")
		@Transactional(propagation = Propagation.REQUIRES_NEW)
		public int stockInANewTransaction(long id) {
			return this.products.findById(id).orElseThrow().stock;
		}

		/** As Petclinic's handlers save the owner that they were given. */
		@DistributedLock(name = "product", key = "#id", guardCommit = true)
		@Transactional
		public void save(long id, Product product) {
			this.products.save(product);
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
