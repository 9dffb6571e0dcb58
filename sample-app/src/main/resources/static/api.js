/** Returns the JSON answer, or throws an error that a visitor can read. */
export async function request(method, url, parameters = {}) {
	const form = new URLSearchParams(parameters);
	let response;
	try {
		// The server refuses an overlong URL before the sample can say what is wrong with it.
		response = await (method === 'GET' ? fetch(`${url}?${form}`) : fetch(url, { method, body: form }));
	}
	catch {
		throw new Error(`${new URL(url, location).origin} does not answer.`);
	}
	if (!response.ok) {
		const problem = await response.json().catch(() => ({}));
		throw new Error(`${response.status}: ${problem.detail ?? problem.error ?? 'the request was refused'}`);
	}
	return response.json();
}

export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

export const seconds = (millis) => `${(millis / 1000).toFixed(1)} s`;
