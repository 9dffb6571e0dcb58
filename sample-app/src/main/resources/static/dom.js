/** Strings become text nodes, so nothing from Redis is ever read as markup. */
export function element(tag, className, ...children) {
	const made = Object.assign(document.createElement(tag), { className });
	made.append(...children);
	return made;
}

export function row(...cells) {
	return element('tr', '', ...cells.map((cell) => element('td', '', cell)));
}
