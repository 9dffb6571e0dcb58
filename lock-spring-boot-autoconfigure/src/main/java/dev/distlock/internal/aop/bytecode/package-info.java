/**
 * Reads from class files what reflection cannot tell: whether a bean calls its own locked
 * methods ({@code SelfCalls}), and which fields a hash code takes in.
 * <p>
 * {@code ClassFiles} reads a method into instructions, each of which knows the
 * instructions that made its inputs. {@code ValueResolver} says what such an input is,
 * for example the bean or an argument. {@code Lifetimes} says whether a lambda or a
 * future ends before the lock is released.
 */
@NullMarked
package dev.distlock.internal.aop.bytecode;

import org.jspecify.annotations.NullMarked;
