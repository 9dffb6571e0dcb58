package dev.distlock.stores.redis;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import dev.distlock.Lease;
import dev.distlock.LockTemplate;
import dev.distlock.support.FaultTestCase;
import dev.distlock.support.Processes;
import dev.distlock.support.RedisServer;
import dev.distlock.support.Rig;
import dev.distlock.support.Slow;
import dev.distlock.support.Topology;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

import static dev.distlock.support.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** Needs openssl, and a Redis built with TLS. */
@Slow
class TlsTests extends FaultTestCase {

	@TempDir
	static Path files;

	@BeforeAll
	static void createCertificate() {
		Processes.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=redis", "-addext",
				"subjectAltName=IP:127.0.0.1", "-keyout", files + "/key.pem", "-out", files + "/cert.pem");
	}

	@Test
	void standalone() {
		assertLocks(Topology.standalone(startServer(false)));
	}

	@Test
	void cluster() {
		assertLocks(List.of("spring.data.redis.cluster.nodes=127.0.0.1:" + startServer(true)));
	}

	@Test
	void redlock() {
		String nodes = Stream.generate(() -> "rediss://locks:secret@127.0.0.1:" + startServer(false))
			.limit(3)
			.collect(Collectors.joining(","));
		assertLocks(Rig.with(Topology.standalone(startServer(false)), "distributed-lock.redlock.nodes=" + nodes));
	}

	private int startServer(boolean cluster) {
		int port = Processes.freePort();
		RedisServer server = this.rig
			.own(new RedisServer("tls-port " + port, "tls-auth-clients no", "tls-cert-file " + files + "/cert.pem",
					"tls-key-file " + files + "/key.pem", "tls-ca-cert-file " + files + "/cert.pem", "tls-cluster yes",
					"cluster-announce-ip 127.0.0.1", "cluster-enabled " + (cluster ? "yes" : "no")));
		ServerTests.createDocumentedUser(server, "+cluster");
		server.call((it) -> it.aclSetUser("default", "resetkeys"));
		if (cluster) {
			server.call((it) -> it.clusterAddSlots(IntStream.range(0, 16_384).toArray()));
			eventually().until(() -> server.call(Jedis::clusterInfo).contains("cluster_state:ok"));
		}
		return port;
	}

	private void assertLocks(List<String> server) {
		LockTemplate locks = connect(server, "spring.data.redis.username=locks", "spring.data.redis.password=secret",
				"spring.data.redis.ssl.bundle=redis",
				"spring.ssl.bundle.pem.redis.truststore.certificate=file:" + files + "/cert.pem");
		assertThat(locks.<Long, RuntimeException>execute(KEY.fenced(), Lease::fencingToken)).isPositive();
	}

}
