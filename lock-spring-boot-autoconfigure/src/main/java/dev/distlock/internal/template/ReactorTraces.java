package dev.distlock.internal.template;

import dev.distlock.internal.lease.Trace;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Carries a trace in a subscriber's context. Signals are never sent inside one, since
 * what follows them may be another request's.
 */
final class ReactorTraces {

	/** Where WebFlux and WebClient keep the request's observation. */
	private static final String OBSERVATION = "micrometer.observation";

	private static final String ID = Trace.class.getName();

	private ReactorTraces() {
	}

	static Trace of(ContextView context) {
		return (context.hasKey(OBSERVATION) || context.hasKey(ID))
				? new Trace(context.getOrDefault(OBSERVATION, null), context.getOrDefault(ID, null)) : Trace.current();
	}

	static Context put(Trace trace, Context context) {
		return context.putNonNull(OBSERVATION, trace.observation()).putNonNull(ID, trace.id());
	}

}
