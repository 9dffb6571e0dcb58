package dev.distlock.stores.redis;

import java.util.List;

import dev.distlock.support.Topology;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.junit.jupiter.Testcontainers;
import redis.clients.jedis.Jedis;

@Testcontainers(disabledWithoutDocker = true)
class TestcontainersTests extends QueuedLockContract {

	TestcontainersTests() {
		super(TestcontainersTests::startContainer);
	}

	private static Topology startContainer() {
		GenericContainer<?> container = new GenericContainer<>("redis:7-alpine").withExposedPorts(6379);
		container.start();
		return new Topology() {

			@Override
			public List<String> settings() {
				return List.of("spring.data.redis.host=" + container.getHost(),
						"spring.data.redis.port=" + container.getFirstMappedPort());
			}

			@Override
			public List<Jedis> connectToMasters() {
				return List.of(new Jedis(container.getHost(), container.getFirstMappedPort()));
			}

			@Override
			public void close() {
				container.stop();
			}

		};
	}

}
