/**
 * Locks in MongoDB.
 */
@NullMarked
package dev.distlock.mongodb;

import org.jspecify.annotations.NullMarked;
