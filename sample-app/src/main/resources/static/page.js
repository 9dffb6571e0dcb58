import { pause, request } from './api.js';
import { callers } from './callers.js';
import { scenarios } from './scenarios.js';
import { refresh } from './timeline.js';

const byId = (id) => document.getElementById(id);

function show(text, className = '') {
	Object.assign(byId('result'), { textContent: text, className });
}

function setBusy(busy) {
	document.querySelectorAll('button').forEach((button) => button.disabled = busy);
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
	setBusy(true);
	try {
		await work();
	}
	catch (error) {
		show(error.message, 'bad');
	}
	await refresh();
	setBusy(false);
}

for (const [id, scenario] of Object.entries(scenarios)) {
	byId(id).addEventListener('click', () => whileBusy(async () => {
		show('Running…');
		const { good, text } = await scenario(...callers(await findInstances(), byId('key').value));
		show(text, good ? 'good' : 'bad');
	}));
}

await whileBusy(findInstances);
for (;;) {
	await pause(250);
	if (!document.hidden) {
		await refresh();
	}
}
