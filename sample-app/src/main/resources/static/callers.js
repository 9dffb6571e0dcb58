import { pause, request } from './api.js';

/** Returns one run's two callers. With no rival, this instance plays both. */
export function callers({ name, rival }, key, run) {
	const at = (url, name, caller) => ({
		name,
		run,
		alone: !rival,
		get: (step) => request('GET', `${url}demo/${step}`, { key, run, caller }),
		post: (step, more) => request('POST', `${url}demo/${step}`, { key, run, caller, ...more }),
		hasHeld: async () => (await request('GET', 'demo/timeline'))
			.some((event) => event.run === run && event.caller === caller && event.state === 'HOLDING'),
	});
	return rival ? [at('', name, '1'), at(`${rival.url}/`, rival.name, '2')]
		: [at('', 'Caller 1', '1'), at('', 'Caller 2', '2')];
}

/** Returns once the caller has got the lock, or its step has ended without it. */
export async function untilHeld(caller, step) {
	let ended = false;
	step.then(() => ended = true, () => ended = true);
	while (!ended && !await caller.hasHeld()) {
		await pause(100);
	}
	if (ended) {
		await step;
	}
}
