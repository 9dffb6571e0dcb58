/**
 * What the SQL store and the commit guard share, in plain JDBC: the dialects, the tables
 * and the running of statements.
 */
@NullMarked
package dev.distlock.internal.sql;

import org.jspecify.annotations.NullMarked;
