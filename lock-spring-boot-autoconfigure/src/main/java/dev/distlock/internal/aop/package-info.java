/**
 * The annotation, built like Spring's cache abstraction. {@code LockInterceptor} (through
 * a proxy) or {@code LockAspect} (in woven code) runs a method's {@code LockOperation},
 * which is parsed once and has a {@code DeclaredLock} for each annotation.
 * {@code StartupCheck} refuses a bean whose method would run without its lock.
 */
@NullMarked
package dev.distlock.internal.aop;

import org.jspecify.annotations.NullMarked;
