import { request, seconds } from './api.js';
import { element } from './dom.js';

const NOTHING = { holds: [], waits: [], deadlocks: [], hotKeys: [] };

const byId = (id) => document.getElementById(id);

/** The keys of every deadlock that has been drawn. */
const deadlocked = new Set();

export const hasShownDeadlock = (run) => [...deadlocked].some((key) => key.includes(`#${run}:`));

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
	fill('deadlocks', deadlocks.flatMap((deadlock, index) => deadlock.waits
		.map((it) => [`${index + 1}`, it.instance, it.holding.join(', '), it.key, it.traceId ?? 'none'])));
	fill('holds', holds.map((it) => [it.key, ...caller(it)]));
	fill('waits', waits.map((it) => [it.key, ...caller(it)]));
	fill('hot-keys', hotKeys.map((it) => [it.key, it.lock, `${it.waits}`, duration(it.waited)]));
	deadlocks.flatMap((deadlock) => deadlock.waits).forEach((it) => deadlocked.add(it.key));
}

/** Changes only the cells that differ, so a visitor can select and copy a trace id. */
function fill(id, rows) {
	const table = byId(id);
	const body = table.tBodies[0];
	table.hidden = !rows.length;
	[...body.rows].slice(rows.length).forEach((row) => row.remove());
	rows.forEach((texts, index) => {
		const row = body.rows[index] ?? body.appendChild(blankRow(table));
		texts.forEach((text, column) => {
			if (row.cells[column].textContent !== text) {
				row.cells[column].textContent = text;
			}
		});
	});
}

/** A phone has no room for headings, and shows each cell's label instead. */
function blankRow(table) {
	return element('tr', '', ...[...table.tHead.rows[0].cells].map((heading) => {
		const cell = element('td', heading.className);
		cell.dataset.label = heading.textContent;
		return cell;
	}));
}

/** Takes ISO-8601, such as PT1M2.5S. */
function duration(iso) {
	const part = (unit) => Number(iso.match(`([\\d.]+)${unit}`)?.[1] ?? 0);
	return seconds(1000 * (3600 * part('H') + 60 * part('M') + part('S')));
}
