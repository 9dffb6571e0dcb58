/**
 * What an application implements to keep its locks in a store of its own.
 */
@NullMarked
package dev.distlock.spi;

import org.jspecify.annotations.NullMarked;
