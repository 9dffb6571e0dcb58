import { pause, request } from './api.js';
import { callers } from './callers.js';
import { refreshFleet } from './fleet.js';
import { scenarios } from './scenarios.js';
import { refreshTicks } from './ticks.js';
import { refreshTimeline, startRun } from './timeline.js';

const byId = (id) => document.getElementById(id);

const key = byId('key');

try {
	key.value = sessionStorage.getItem('key') ?? key.value;
	key.addEventListener('input', () => sessionStorage.setItem('key', key.value));
}
catch {
	// A browser that blocks storage gets the default key after each reload.
}

function show(text, className = '') {
	Object.assign(byId('result'), { textContent: text, className });
}

let busy = false;

function setBusy(value) {
	busy = value;
	// A button that is really disabled would lose the keyboard's focus.
	document.querySelectorAll('button').forEach((button) => button.setAttribute('aria-disabled', busy));
}

/** On a phone, the result is far below its button. */
function announce(text, className) {
	show(text, className);
	byId('result').scrollIntoView({ block: 'nearest' });
}

function showKeyError(text) {
	byId('key-error').textContent = text;
	key.setAttribute('aria-invalid', text !== '');
}

/** The server words a bad key as "key: must not be blank", with semicolons between several faults. */
function showError({ message }) {
	if (message.startsWith('key: ')) {
		show('Choose a scenario.');
		showKeyError(`The key ${message.replaceAll('key: ', '').replaceAll('; ', ' and ')}.`);
		key.focus();
		key.parentElement.scrollIntoView({ block: 'nearest' });
	}
	else {
		announce(message, 'bad');
	}
}

/** Between its own runs, the page shows those of others, of which it has no verdict. */
async function refresh() {
	if (await refreshTimeline(() => !busy)) {
		show('The timeline shows a run that was started elsewhere. Choose a scenario.');
	}
}

/** Asked for each run, since the rival may have started after this page was opened. */
async function findInstances() {
	const instances = await request('GET', 'demo/instances');
	byId('instances').textContent = instances.rival
		? `This is instance ${instances.name}. Its rival is ${instances.rival.name}, at ${instances.rival.url}. `
			+ 'They share only Redis and a database.'
		: `This instance (${instances.name}) runs alone, so it plays both callers. `
			+ 'For two instances, start the sample with no spring.data.redis setting.';
	return instances;
}

async function whileBusy(work) {
	if (busy) {
		return;
	}
	setBusy(true);
	try {
		await work();
	}
	catch (error) {
		showError(error);
	}
	await refresh();
	setBusy(false);
}

key.addEventListener('input', () => showKeyError(''));

for (const [id, scenario] of Object.entries(scenarios)) {
	byId(id).addEventListener('click', () => whileBusy(async () => {
		announce('Running…');
		const run = startRun();
		const { good, text } = await scenario(...callers(await findInstances(), key.value, run));
		announce(text, good ? 'good' : 'bad');
	}));
}

async function poll(work, millis) {
	for (;;) {
		// A run goes on in a hidden tab, and its verdict may need what is polled.
		if (busy || !document.hidden) {
			await work();
		}
		await pause(millis);
	}
}

poll(refreshFleet, 1000);
poll(refreshTicks, 1000);
await whileBusy(findInstances);
poll(refresh, 250);
