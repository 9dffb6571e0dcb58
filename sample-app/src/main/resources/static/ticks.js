import { request } from './api.js';
import { fill } from './dom.js';

const time = (iso) => iso ? new Date(iso).toLocaleTimeString() : 'none';

/** Draws the scheduled job's state, and who ran its latest ticks. */
export async function refreshTicks() {
	const message = document.getElementById('ticks-status');
	try {
		const view = await request('GET', 'demo/ticks');
		draw(view);
		message.textContent = view.ticks.length ? '' : 'No tick has run yet.';
	}
	catch (error) {
		draw({ ticks: [] });
		message.textContent = `The job's state is unknown. ${error.message}`;
	}
}

function draw({ status, ticks }) {
	const run = status?.lastRun;
	const lastRun = run ? `${run.outcome.toLowerCase()} on ${run.instance}` : 'none';
	fill('job', status ? [[status.lock, status.schedule, lastRun, time(status.lastSuccess), time(status.missedTick)]] : []);
	fill('ticks', ticks.map((it) => [time(it.tick), it.instance]));
}
