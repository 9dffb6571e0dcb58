package dev.distlock.internal.autoconfigure;

import dev.distlock.internal.aop.AdviceMode;
import dev.distlock.internal.aop.LockInterceptor;
import dev.distlock.internal.aop.LockPointcut;
import dev.distlock.internal.aop.StartupCheck;

import org.springframework.aop.Advisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Applies the annotation. It has no conditions: a method never runs without its lock. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AdviceConfiguration.ProxyCreator.class)
class AdviceConfiguration {

	/** Inside method security, and outside transactions and caching. */
	private static final int ORDER = Ordered.LOWEST_PRECEDENCE - 100;

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static LockInterceptor distributedLockInterceptor(ConfigurableListableBeanFactory beans, Environment environment) {
		return new LockInterceptor(beans, mode(environment));
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static Advisor distributedLockAdvisor(LockInterceptor interceptor, Environment environment) {
		DefaultPointcutAdvisor advisor = new DefaultPointcutAdvisor(new LockPointcut(mode(environment)), interceptor);
		advisor.setOrder(ORDER);
		return advisor;
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static StartupCheck distributedLockStartupCheck(ConfigurableListableBeanFactory beans,
			LockInterceptor interceptor) {
		return new StartupCheck(beans, interceptor);
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static BeanPostProcessor distributedLockProxyCheck(StartupCheck check) {
		return check.afterProxying();
	}

	/** Read from the environment, since the properties bean does not exist yet. */
	private static AdviceMode mode(Environment environment) {
		return Binder.get(environment)
			.bind("distributed-lock.advice-mode", AdviceMode.class)
			.orElseGet(() -> AdviceMode.PROXY);
	}

	/** Proxies are needed even with {@code spring.aop.auto=false}. */
	static class ProxyCreator implements ImportBeanDefinitionRegistrar {

		@Override
		public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
			AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
		}

	}

}
