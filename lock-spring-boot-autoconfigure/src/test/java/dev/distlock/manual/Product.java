package dev.distlock.manual;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Product {

	@Id
	long id;

	int stock;

}
