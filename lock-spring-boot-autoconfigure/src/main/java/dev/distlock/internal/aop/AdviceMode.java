package dev.distlock.internal.aop;

/** How calls reach the interceptor. */
public enum AdviceMode {

	/** Through Spring's proxies. */
	PROXY,

	/** Through code that the AspectJ weaver has changed. */
	ASPECTJ

}
