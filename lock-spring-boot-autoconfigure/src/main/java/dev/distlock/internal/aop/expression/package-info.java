/**
 * An annotation's name, key and condition. Equal values must give the same key on every
 * instance, so a key is checked by its declared types at start-up ({@code KeyTypes}), and
 * by its values in each call ({@code KeyHooks}, {@code KeyValues}).
 */
@NullMarked
package dev.distlock.internal.aop.expression;

import org.jspecify.annotations.NullMarked;
