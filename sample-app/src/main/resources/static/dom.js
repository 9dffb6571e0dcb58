/** Strings become text nodes, so nothing from Redis is ever read as markup. */
export function element(tag, className, ...children) {
	const made = Object.assign(document.createElement(tag), { className });
	made.append(...children);
	return made;
}

export function row(...cells) {
	return element('tr', '', ...cells.map((cell) => element('td', '', cell)));
}

/** Changes only the cells that differ, so a visitor can select and copy a trace id. */
export function fill(id, rows) {
	const table = document.getElementById(id);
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
