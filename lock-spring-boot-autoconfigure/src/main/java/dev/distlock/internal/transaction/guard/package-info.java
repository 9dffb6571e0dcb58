/**
 * The commit guard. A holder <em>claims</em> its key's row before its work, and each of
 * its commits <em>checks</em> the claim while it locks that row. A claim waits for a
 * check's commit, so of two holders that both commit, the second has read after the
 * first.
 */
@NullMarked
package dev.distlock.internal.transaction.guard;

import org.jspecify.annotations.NullMarked;
