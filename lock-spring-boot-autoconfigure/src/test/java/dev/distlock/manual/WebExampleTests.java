package dev.distlock.manual;

import dev.distlock.Lease;
import dev.distlock.LockTemplate;
import dev.distlock.internal.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.support.Docs;
import org.junit.jupiter.api.Test;

import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

/** The manual's answers to a busy lock, in an application with its local profile. */
class WebExampleTests {

	private final WebApplicationContextRunner shop = new WebApplicationContextRunner()
		.withConfiguration(AutoConfigurations.of(DistributedLockAutoConfiguration.class))
		.withPropertyValues(Docs.settings("testing.md", "## Running locally").toArray(String[]::new))
		.withPropertyValues(Docs.settings("getting-started.md", "# Getting started").toArray(String[]::new))
		.withUserConfiguration(Web.class, OrderController.class);

	@Test
	void busyLockIsTheProblemDetailThatTheManualShows() {
		this.shop.run((context) -> {
			MockHttpServletResponse response = payWhileBusy(context);
			assertThat(Docs.blocks("recipes.md", "http").get(0)).contains("HTTP/1.1 " + response.getStatus(),
					"Content-Type: " + response.getContentType(), "\n" + response.getContentAsString());
			assertThat(response.getContentAsString()).isNotEmpty();
		});
	}

	@Test
	void applicationsHandlerWins() {
		this.shop.withUserConfiguration(LockProblems.class)
			.run((context) -> assertThat(payWhileBusy(context).getContentAsString())
				.isEqualTo("This is already in progress"));
	}

	private static MockHttpServletResponse payWhileBusy(WebApplicationContext context) throws Exception {
		try (Lease ignored = context.getBean(LockTemplate.class).acquire("order:42")) {
			return MockMvcBuilders.webAppContextSetup(context)
				.build()
				.perform(post("/orders/42/pay"))
				.andReturn()
				.getResponse();
		}
	}

	@EnableWebMvc
	static class Web {

	}

}
