import { seconds } from './api.js';
import { untilHeld } from './callers.js';
import { deadlockOf } from './fleet.js';

async function race(first, second, locked) {
	await first.post('number', { value: 40 });
	await Promise.all([first.post('add', { amount: 10, locked }), second.post('add', { amount: 20, locked })]);
	const sum = await first.get('number');
	const good = sum === 70;
	return { good, text: `The number is ${sum}. ${good ? 'Both additions count.' : 'An addition was lost.'}` };
}

async function renewal(first, second) {
	const job = first.post('job', { leases: 3 });
	await untilHeld(first, job);
	const [long, rival] = await Promise.all([job, second.post('job', { leases: 0 })]);
	return {
		good: true,
		text: `${first.name} worked for ${seconds(long.workedMillis)} on a lease of ${seconds(long.leaseMillis)}. `
			+ `The lease was renewed, and ${second.name} waited for ${seconds(rival.waitedMillis)}.`,
	};
}

async function fencing(first, second) {
	const stalled = first.post('write', { late: true });
	await untilHeld(first, stalled);
	const [late] = await Promise.all([stalled, second.post('write', { late: false })]);
	const verdict = late.accepted ? `accepted, as ${second.name} had not written yet`
		: `refused, as ${second.name} had written with a higher token`;
	return {
		good: !late.accepted,
		text: `${first.name}'s late write was ${verdict}. The resource holds "${late.stored}".`,
	};
}

async function forgottenKey(first, second, guarded) {
	if (first.alone) {
		throw new Error('This scenario needs two instances. Callers on one instance also queue in its memory, '
			+ 'so a forgotten key does not let the second one in.');
	}
	await first.post('balance', { value: 40 });
	const paused = first.post('deposit', { amount: 10, guarded, paused: true });
	try {
		await untilHeld(first, paused);
		await first.post('forget');
		await second.post('deposit', { amount: 20, guarded });
	}
	finally {
		await first.post('resume');
	}
	const { rolledBack } = await paused;
	const balance = await first.get('balance');
	const good = balance === 70;
	const story = rolledBack ? `${first.name}'s commit was rolled back, and it tried again.`
		: `With no guard and no transaction, nothing stopped ${first.name}'s write.`;
	return { good, text: `The balance is ${balance}. ${story} ${good ? 'Both additions count.' : 'An addition was lost.'}` };
}

async function deadlock(first, second) {
	// The report takes some seconds. If the deadlock ends unseen, a longer one follows.
	for (const limit of [10, 40]) {
		const [one, other] = await Promise.all([
			first.post('nest', { seconds: limit }), second.post('nest', { seconds: limit + 20 })]);
		if (deadlockOf(first.run).length) {
			return {
				good: true,
				text: `The fleet view found the deadlock below. It lasted until ${(one.busy ? first : second).name} `
					+ `gave up with LockBusyException: ${one.busy ?? other.busy}.`,
			};
		}
	}
	return { good: false, text: 'Both callers have ended, but the fleet view showed no deadlock.' };
}

/** By the id of their button. Each takes two callers and returns what happened. */
export const scenarios = {
	locked: (first, second) => race(first, second, true),
	unlocked: (first, second) => race(first, second, false),
	renewal,
	fencing,
	guarded: (first, second) => forgottenKey(first, second, true),
	unguarded: (first, second) => forgottenKey(first, second, false),
	deadlock,
};
