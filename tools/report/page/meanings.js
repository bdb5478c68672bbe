// SPDX-License-Identifier: MIT
// What the rows and frames that heaptally makes up stand for, since their names are terse.

/** @typedef {Pick<Row, 'kind' | 'space' | 'name'>} RowName */

/** The frames that are no code. */
const STAND_INS = new Map([
	['[not sampled]', 'Bytes that the counters have, but no sample fell in'],
	['[rounding]', 'What the allocator added to the sizes asked for'],
	['[inherited]', 'Bytes from before a fork, whose holders only the parent\'s profile knew'],
	['[smaller holders]', 'Stacks too small to be kept for this moment'],
	['[overflow]', 'Stacks that the profile had no room for'],
	['[no stack]', 'Samples that were taken without a stack'],
	['[cut]', 'Outer frames that were not kept'],
]);

/** The gauges that are in bytes. The unit of any other is known only to its host. */
const SIZE_GAUGES = new Map([
	['rss', 'Resident memory: all of the process that is in RAM'],
	['peak-rss', 'The most that has been resident, as the kernel counts it'],
	['rss-anon', 'The part of RSS with no file behind it: heaps, stacks and private data'],
	['rss-file', 'The part of RSS that is mapped from files, such as code'],
	['rss-shmem', 'The part of RSS that is shared memory, or mapped from tmpfs'],
]);

/**
 * The sizes of the blocks in a purpose such as malloc's "512-1K" or pymalloc's "48", or undefined.
 * @param {RowName} row
 * @returns {[above: number, upTo: number] | undefined}
 */
function sizeClassOf({ kind, space, name }) {
	const [, low, high] = /^(over|\d+[KM]?)-(\d+[KM]?)$/.exec(name) ?? [];
	/** @param {string} text */
	const size = text => parseInt(text) * (text.endsWith('M') ? 2 ** 20 : text.endsWith('K') ? 1024 : 1);

	if (kind === 'purpose' && space === 'pymalloc' && /^\d+$/.test(name))
		return [+name, +name];
	if (kind !== 'purpose' || space !== 'malloc' || !high)
		return undefined;
	return low === 'over' ? [size(high), Infinity] : [size(low), size(high)];
}

/**
 * A size class in words, with its units, or undefined for any other row.
 * @param {RowName} row
 */
function sizeClassWords(row) {
	const sizes = sizeClassOf(row);
	const [low, high] = sizes?.map(size => bytes(size).replace(/\.0+(?!\d)/, '')) ?? [];

	if (!sizes)
		return undefined;
	if (sizes[1] === Infinity)
		return `blocks over ${low}`;
	if (sizes[0] === sizes[1])
		return `${high} blocks`;
	const [number, unit] = low.split('\u00a0');

	return `${high.endsWith(`\u00a0${unit}`) ? number : low}–${high} blocks`;
}
