// SPDX-License-Identifier: MIT
// Labels: the filter, what one label has of a heap, and the table of them all.
// In a sum of processes, those stand in their place.

/** As a label's number: no filter. */
const ANY_LABEL = -1;

/** @typedef {Amount & {label: number, objects: number}} LabelTotal */

/** @param {Profile} profile */
const labelNoun = profile => profile.processes ? 'process' : 'label';

/**
 * The rows that begin with a label, less that.
 * @param {Flat} rows
 * @param {number} width of a row
 * @param {number} label
 */
function rowsOfLabel(rows, width, label) {
	const kept = [];

	for (let i = 0; i < rows.length; i += width)
		if (rows[i] === label)
			kept.push(...rows.slice(i + 1, i + width));
	return kept;
}

/**
 * @param {Profile} profile
 * @param {PackedHeap} packed
 * @param {number} label
 * @returns {PackedHeap}
 */
function sliceOf(profile, packed, label) {
	const { ns, sliced } = packed;

	if (label === ANY_LABEL || !sliced)
		return packed;
	const [size = 0, low = 0, high = 0] = rowsOfLabel(sliced.totals, 5, label);

	return { ns, bytes: size, low, high,
		coverage: `Only the ${labelNoun(profile)} ${profile.labels?.[label][0]}, which has ` +
			`${percent(size, packed.bytes)} of ${bytes(packed.bytes)}`,
		shares: rowsOfLabel(sliced.shares, 5, label), reaches: rowsOfLabel(sliced.reaches, 4, label) };
}

/**
 * @param {Profile} profile
 * @param {(label: number) => void} choose
 */
function labelFilter({ labels, processes }, choose) {
	if (!labels)
		return undefined;
	const select = field('select', { name: 'label', 'aria-label': processes ? 'Process' : 'Label' });

	select.append(el('option', { value: `${ANY_LABEL}` }, processes ? 'All processes' : 'All labels'),
		...[...labels.keys()].sort((a, b) => ALPHABET.compare(labels[a][0], labels[b][0]))
			.map(label => el('option', { value: `${label}` }, labels[label][0])));
	select.addEventListener('change', () => choose(+select.value));
	return select;
}

/**
 * As if the reader had picked it in the filter.
 * @param {number} label
 */
function chooseLabel(label) {
	const select = /** @type {HTMLSelectElement} */ (document.querySelector('select[name="label"]'));

	select.value = `${label}`;
	select.dispatchEvent(new Event('change'));
}

class LabelTable {
	/** @param {Profile} profile */
	constructor({ labels = [], processes, leaders = [] }) {
		this.total = 0;
		this.heading = processes && (processes.length < leaders.length ?
			`By process, for ${processes.length} of the largest` : 'By process');
		/** @type {SortedTable<LabelTotal>} */
		this.table = new SortedTable(processes ? 'By process' : 'Labels', [
			numberColumn('Size', one => one.bytes, size => strong(bytes(size))),
			textColumn(processes ? 'Process' : 'Label', one => labels[one.label][0],
				one => named(labels[one.label][0])),
			numberColumn('95% within', one => one.low, (_, one) => bounds(one)),
			numberColumn('Share', one => one.bytes, size => percent(size, this.total)),
			numberColumn('Objects', one => objectsIn(one.objects, one), count),
		], 0);
	}

	/** @param {PackedHeap} packed @returns {Child[]} */
	of({ bytes: total, sliced }) {
		const totals = sliced?.totals ?? [], items = [];

		for (let i = 0; i < totals.length; i += 5) {
			const [label, size, low, high, objects] = totals.slice(i, i + 5);

			items.push({ label, bytes: size, low: known(low), high: known(high), objects });
		}
		this.total = total;
		return !items.length ? [] :
			[el('h3', {}, this.heading ?? counted(items.length, 'label')), this.table.show(items)];
	}
}
