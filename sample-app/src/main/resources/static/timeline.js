import { request, seconds } from './api.js';

const ENDS = ['DONE', 'REFUSED'];

// A step that fails reports no end, and its bar must not grow for ever.
const LONGEST_SILENCE = 20000;

let asked = 0;
let drawn = 0;
let latest = { json: '', seenAt: 0, settled: false };

/** Draws the latest run, whichever page started it. */
export async function refresh() {
	const turn = ++asked;
	const status = document.getElementById('timeline-status');
	try {
		const all = await request('GET', 'demo/timeline');
		// Answers can overtake each other.
		if (turn > drawn) {
			drawn = turn;
			status.textContent = all.length ? '' : 'Nothing has run yet.';
			draw(all.filter((event) => event.run === all.at(-1).run));
		}
	}
	catch (error) {
		status.textContent = `The timeline is out of date. ${error.message}`;
	}
}

function draw(events) {
	const json = JSON.stringify(events);
	const changed = json !== latest.json;
	if (!events.length || (!changed && latest.settled)) {
		return;
	}
	const seenAt = changed ? performance.now() : latest.seenAt;
	const silence = performance.now() - seenAt;
	const lanes = ['1', '2'].map((caller) => events.filter((event) => event.caller === caller))
		.filter((lane) => lane.length);
	const ended = lanes.every((lane) => ENDS.includes(lane.at(-1).state));
	latest = { json, seenAt, settled: ended || silence > LONGEST_SILENCE };

	const start = events[0].millis;
	const end = events.at(-1).millis + (ended ? 0 : silence);
	const alone = lanes.length === 2 && lanes[0][0].instance === lanes[1][0].instance;
	const who = (event) => element('span', 'who', alone ? `${event.instance}, caller ${event.caller}` : event.instance);
	document.getElementById('lanes').replaceChildren(...lanes.map((lane) => element('div', 'lane',
		who(lane[0]), element('div', 'track', ...bars(lane, start, end)), badge('now', lane.at(-1)))));
	if (changed) {
		document.getElementById('shown-key').textContent = events[0].key;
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

function row(...cells) {
	return element('tr', '', ...cells.map((cell) => element('td', '', cell)));
}

/** Strings become text nodes, so nothing from Redis is ever read as markup. */
function element(tag, className, ...children) {
	const made = Object.assign(document.createElement(tag), { className });
	made.append(...children);
	return made;
}
