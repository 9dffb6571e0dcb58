import { request, seconds } from './api.js';
import { element, fill, row } from './dom.js';
import { deadlockOf } from './fleet.js';

const FAILURES = ['LOST', 'FAILED'];
const ENDS = ['DONE', 'REFUSED', ...FAILURES];

// An instance that stops reports no end, and its bar must not grow for ever.
const LONGEST_SILENCE = 20000;

let asked = 0;
let drawn = 0;
let latest = { json: '', seenAt: 0, settled: false };
let known = new Set();
let ownRun;
let shownRun;

/** Returns the id of a new run, which the timeline shows from now on. */
export function startRun() {
	ownRun = shownRun = Math.random().toString(36).slice(2);
	draw([]);
	return ownRun;
}

/** Draws one run. Returns whether it has moved on to one that another page has just started. */
export async function refreshTimeline(mayMoveOn) {
	const turn = ++asked;
	const status = document.getElementById('timeline-status');
	try {
		const all = await request('GET', 'demo/timeline');
		// Answers can overtake each other.
		if (turn < drawn) {
			return false;
		}
		drawn = turn;
		const runs = new Set(all.map((event) => event.run));
		const started = [...runs].findLast((run) => !known.has(run) && run !== ownRun);
		known = runs;
		const movesOn = started !== undefined && mayMoveOn();
		shownRun = movesOn ? started : shownRun ?? started;
		status.textContent = all.length ? '' : 'Nothing has run yet.';
		draw(untilFailure(all.filter((event) => event.run === shownRun)));
		return movesOn;
	}
	catch (error) {
		status.textContent = `The timeline is out of date. ${error.message}`;
		return false;
	}
}

/** After an outage, a failure can arrive more than once. */
function untilFailure(events) {
	return events.filter((event, index) => !events.slice(0, index)
		.some((earlier) => earlier.caller === event.caller && FAILURES.includes(earlier.state)));
}

function draw(events) {
	fill('run-deadlock', deadlockOf(shownRun));
	const json = JSON.stringify(events);
	const changed = json !== latest.json;
	if (!changed && latest.settled) {
		return;
	}
	const seenAt = changed ? performance.now() : latest.seenAt;
	const silence = performance.now() - seenAt;
	const lanes = ['1', '2'].map((caller) => events.filter((event) => event.caller === caller))
		.filter((lane) => lane.length);
	const ended = lanes.every((lane) => ENDS.includes(lane.at(-1).state));
	latest = { json, seenAt, settled: ended || silence > LONGEST_SILENCE };

	const start = events[0]?.millis;
	const end = events.at(-1)?.millis + (ended ? 0 : silence);
	const alone = lanes.length === 2 && lanes[0][0].instance === lanes[1][0].instance;
	const who = (event) => element('span', 'who', alone ? `${event.instance}, caller ${event.caller}` : event.instance);
	document.getElementById('lanes').replaceChildren(...lanes.map((lane) => element('div', 'lane',
		who(lane[0]), element('div', 'track', ...bars(lane, start, end)), badge('now', lane.at(-1)))));
	if (changed) {
		document.getElementById('shown-key').textContent = events[0]?.key ?? '';
		document.getElementById('events').replaceChildren(...events.map((event) =>
			row(seconds(event.millis - start), who(event), badge('state', event), event.text)));
	}
}

function bars(lane, start, end) {
	const percent = (millis) => `${100 * millis / Math.max(end - start, 1)}%`;
	const changes = lane.filter((event, index) => event.state !== lane[index - 1]?.state);
	return changes.map((event, index) => {
		const length = ENDS.includes(event.state) ? 0 : (changes[index + 1]?.millis ?? end) - event.millis;
		const bar = badge('bar', event);
		bar.style.left = percent(event.millis - start);
		bar.style.width = percent(length);
		if (length <= (end - start) / 10) {
			bar.textContent = '';
		}
		return bar;
	});
}

function badge(kind, event) {
	const state = event.state.toLowerCase();
	return element('span', `${kind} ${state}`, state);
}
