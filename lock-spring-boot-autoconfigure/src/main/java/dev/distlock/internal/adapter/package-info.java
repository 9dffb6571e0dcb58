/**
 * Other libraries' interfaces over the lock: ShedLock, Spring Integration and Spring's
 * web stacks. Each class is loaded only where its library is.
 */
@NullMarked
package dev.distlock.internal.adapter;

import org.jspecify.annotations.NullMarked;
