package dev.distlock.internal.engine;

import java.util.List;

/**
 * What a caller would like from the command that wins its key. It must ask for whatever
 * its {@link Hold} comes without.
 *
 * @param fenced a fencing token
 * @param followers the keys that it takes next on the same terms, for each of which
 * {@link LockEngine#canFollow} holds
 */
public record Extras(boolean fenced, List<String> followers) {

}
