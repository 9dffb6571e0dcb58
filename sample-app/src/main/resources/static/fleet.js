import { request, seconds } from './api.js';
import { fill } from './dom.js';

const NOTHING = { holds: [], waits: [], deadlocks: [], hotKeys: [] };

const byId = (id) => document.getElementById(id);

/** By run. The fleet view lists a deadlock only while it lasts, but a visitor reads it afterwards. */
const found = new Map();

/** Returns the rows of a run's deadlock, or none if the fleet view has not shown one. */
export const deadlockOf = (run) => found.get(run) ?? [];

/** Draws what all instances hold and wait for. */
export async function refreshFleet() {
	try {
		const view = await request('GET', 'actuator/locks', { scope: 'fleet' });
		draw(view);
		byId('fleet-status').textContent = view.truncated ? 'The view is cut short: there is more than it can list.'
			: view.holds.length || view.waits.length ? '' : 'Nobody holds or waits.';
	}
	catch (error) {
		// An old view would pass for the present.
		draw(NOTHING);
		byId('fleet-status').textContent = `The fleet view cannot be had. ${error.message}`;
	}
}

function draw({ holds, waits, deadlocks, hotKeys }) {
	const caller = (it) => [it.lock, it.instance, it.thread, duration(it.age), it.traceId ?? 'none'];
	const stuck = (it) => [it.instance, it.holding.join(', '), it.key, it.traceId ?? 'none'];
	fill('deadlocks', deadlocks.flatMap(({ waits }, index) => waits.map((it) => [`${index + 1}`, ...stuck(it)])));
	fill('holds', holds.map((it) => [it.key, ...caller(it)]));
	fill('waits', waits.map((it) => [it.key, ...caller(it)]));
	fill('hot-keys', hotKeys.map((it) => [it.key, it.lock, `${it.waits}`, duration(it.waited)]));
	// The scenario's keys have the form typed#run:x.
	for (const { waits } of deadlocks) {
		const run = waits[0].key.match(/#(\w+):[xy]$/)?.[1];
		if (run) {
			found.set(run, waits.map(stuck));
		}
	}
}

/** Takes ISO-8601, such as PT1M2.5S. */
function duration(iso) {
	const part = (unit) => Number(iso.match(`([\\d.]+)${unit}`)?.[1] ?? 0);
	return seconds(1000 * (3600 * part('H') + 60 * part('M') + part('S')));
}
