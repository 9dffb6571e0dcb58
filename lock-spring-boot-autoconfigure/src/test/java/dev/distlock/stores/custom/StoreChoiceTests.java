package dev.distlock.stores.custom;

import java.util.List;

import dev.distlock.LockAdmin;
import dev.distlock.LockRequest;
import dev.distlock.support.Instance;
import dev.distlock.support.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

/** Which store an application gets. It never gets one of two by chance. */
class StoreChoiceTests {

	@AutoClose
	private final Rig rig = new Rig();

	@Test
	void beanBecomesTheStore() {
		Instance app = this.rig.start(List.of("distributed-lock.key-prefix=shop:"), MapStore.class);
		app.locks()
			.executeWithoutResult("key", (lease) -> assertThat(app.bean(MapStore.class).rows).containsKey("shop:key"));
		assertThatIllegalArgumentException().isThrownBy(() -> app.locks().acquire(LockRequest.of("key").permits(1001)))
			.withMessageContaining("at most 1,000 permits");
	}

	@Test
	void keyThatLooksLikeARecordOfTheLibrarysIsAnOrdinaryKey() {
		Instance app = this.rig.start(List.of(), MapStore.class);
		app.locks().executeWithoutResult(LockRequest.of(List.of("a", "~fence:466", "~jobs")).fenced(), (lease) -> {
			assertThat(app.bean(LockAdmin.class).jobs()).isEmpty();
			assertThat(app.bean(MapStore.class).rows).containsKeys("lock:~fence:466", "lock:~~fence:466",
					"lock:~~jobs");
		});
	}

	@Test
	void localRunLeavesTheBeanAlone() {
		Instance app = this.rig.start(List.of("distributed-lock.store=memory"), MapStore.class);
		app.locks().executeWithoutResult("key", (lease) -> assertThat(app.bean(MapStore.class).rows).isEmpty());
	}

	@ParameterizedTest
	@ValueSource(strings = { "store=redis", "store=jdbc", "store=mongodb", "replicas.acks=1",
			"redlock.nodes=redis://127.0.0.1:1" })
	void settingForAnotherStoreIsRefused(String setting) {
		assertThatException().isThrownBy(() -> this.rig.start(List.of("distributed-lock." + setting), MapStore.class))
			.withMessageContainingAll("LockStore bean", "Remove");
	}

	@Test
	void twoBeansAreRefused() {
		assertThatException().isThrownBy(() -> this.rig.start(List.of(), MapStore.class, Second.class))
			.withMessageContaining("expected single matching bean but found 2");
	}

	@Test
	void mongoDbWithNoClientIsRefused() {
		assertThatException().isThrownBy(() -> this.rig.start(List.of("distributed-lock.store=MongoDB")))
			.withMessageContainingAll("cannot find the application's MongoClient", "spring-boot-starter-data-mongodb");
	}

	static class Second extends MapStore {

	}

}
