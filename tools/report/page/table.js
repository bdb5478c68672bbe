// SPDX-License-Identifier: MIT
// Tables, and long ones that the reader can sort.

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} heading
 * @property {(item: Item) => Child} cell
 * @property {(item: Item) => number | string} key what it sorts by
 * @property {boolean} [isText] it aligns to the left, and sorts upwards first
 */

const TABLE_ROWS = 12;
const ALPHABET = new Intl.Collator('en', { numeric: true });

/**
 * @template Item
 * @param {string} heading
 * @param {(item: Item) => number} key
 * @param {(value: number, item: Item) => Child} format
 * @returns {Column<Item>}
 */
function numberColumn(heading, key, format) {
	return { heading, key, cell: item => format(key(item), item) };
}

/**
 * @template Item
 * @param {string} heading
 * @param {(item: Item) => number | string} key
 * @param {(item: Item) => Child} cell
 * @returns {Column<Item>}
 */
function textColumn(heading, key, cell) {
	return { heading, key, cell, isText: true };
}

/**
 * A heading that starts with '>' is over numbers, which align to the right.
 * @param {string} caption
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
function table(caption, headings, rows) {
	const kinds = headings.map(text => ({ class: text[0] === '>' ? 'number' : 'text' }));
	const body = el('tbody', {});

	for (const row of rows)
		body.append(el('tr', {}, ...row.map((cell, i) => el('td', kinds[i], cell))));
	return el('div', { class: 'table' }, el('table', { 'aria-label': caption },
		el('thead', {}, el('tr', {}, ...headings.map((text, i) =>
			el('th', { scope: 'col', ...kinds[i] }, text.replace(/^>/, ''))))),
		body));
}

/**
 * Shows the first rows, and the others on request. Its order outlasts its items.
 * @template Item
 */
class SortedTable {
	/**
	 * @param {string} caption
	 * @param {Column<Item>[]} columns
	 * @param {number} sorted the column by which items come sorted, or -1
	 */
	constructor(caption, columns, sorted) {
		const frame = table(caption, columns.map(c => `${c.isText ? '' : '>'}${c.heading}`), []);

		this.columns = columns;
		this.sorted = sorted;
		this.rising = false;
		this.limit = TABLE_ROWS;
		/** @type {Item[]} */
		this.items = [];
		this.heads = [...frame.querySelectorAll('th')];
		this.heads.forEach((head, i) =>
			fill(head, button(columns[i].heading, () => this.sort(i), { class: 'sort' })));
		this.body = frame.getElementsByTagName('tbody')[0];
		this.more = button('', () => {
			this.limit *= 5;
			this.draw();
		}, { class: 'more' });
		this.box = el('div', {}, frame);
	}

	/** @param {Item[]} items in the order that breaks ties */
	show(items) {
		this.items = items;
		this.limit = TABLE_ROWS;
		this.draw();
		return this.box;
	}

	/** @param {number} column */
	sort(column) {
		this.rising = column === this.sorted ? !this.rising : !!this.columns[column].isText;
		this.sorted = column;
		this.draw();
	}

	ordered() {
		const key = this.columns[this.sorted]?.key, sign = this.rising ? 1 : -1;

		return !key ? this.items : [...this.items].sort((one, other) => {
			const a = key(one), b = key(other);

			return sign * (typeof a === 'number' && typeof b === 'number' ? a - b :
				ALPHABET.compare(`${a}`, `${b}`));
		});
	}

	draw() {
		const { heads, more } = this;
		const left = this.items.length - this.limit;

		heads.forEach(head => head.removeAttribute('aria-sort'));
		heads[this.sorted]?.setAttribute('aria-sort', this.rising ? 'ascending' : 'descending');
		this.body.replaceChildren();
		for (const item of this.ordered().slice(0, this.limit))
			this.body.append(el('tr', {}, ...this.columns.map((column, i) =>
				el('td', { class: heads[i].className }, column.cell(item)))));
		fill(more, `Show more (${count(left)} left)`);
		if (left <= 0)
			more.remove();
		else if (!more.parentNode)
			this.box.append(more);
	}
}
