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
		// The actuator's 503 has no detail, only the message of an exception.
		throw new Error(problem.detail
			?? (response.status === 503 ? 'Redis is unavailable.' : `The request failed with status ${response.status}.`));
	}
	return response.json();
}

export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

export const seconds = (millis) => `${(millis / 1000).toFixed(1)} s`;
