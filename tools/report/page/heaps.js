// SPDX-License-Identifier: MIT
// The profile's heaps, unpacked into holders, and what changed between two of them.

const Z_95 = 1.959963984540054;

/**
 * What one site has.
 * @typedef {{site: number, bytes: number, variance: number, objects: number}} Share
 */
/**
 * The sites whose innermost frames are the same.
 * @typedef {Amount & {stack: number, variance: number, objects: number, shares: Share[]}} Holder
 */
/**
 * Its holders come largest first, by their stacks. Those of a growth are what each
 * gained, with the variance of that. `missed` bytes have no sample.
 * @typedef {Amount & {holders: Map<number, Holder>, isGrowth: boolean, missed?: number}} Heap
 */
/**
 * @typedef {object} Change
 * @property {Holder} holder as it was when it had more
 * @property {number} before
 * @property {number} after
 * @property {number} bytes below 0 for a fall
 * @property {number} margin of that, at 95%
 */

/**
 * @param {Profile} profile
 * @param {number} site
 */
function siteOf({ sites, kinds }, site) {
	const [type, space, purpose] = kinds[sites[3 * site + 2]];

	return { node: sites[3 * site], stack: sites[3 * site + 1], type, space, purpose };
}

/**
 * Innermost first.
 * @param {Profile} profile
 * @param {number} stack
 */
function framesOf({ stacks, functions }, stack) {
	const frames = [];

	for (; stack; stack = stacks[3 * stack - 3]) {
		const [name, file] = functions[stacks[3 * stack - 2]];

		frames.push({ name, file, line: stacks[3 * stack - 1] });
	}
	return frames;
}

/**
 * Without a sample, the counters' bytes would all be one stand-in.
 * @param {Profile} profile
 */
function isSampled({ functions }) {
	return functions.some(([name]) => name !== '[not sampled]');
}

/**
 * What a biased sampler leaves unknown is packed as -1. As NaN, it spreads to all that
 * rests on it.
 * @param {number} packed
 */
const known = packed => packed < 0 ? NaN : packed;

/** @param {number} stack @returns {Holder} */
function newHolder(stack) {
	return { stack, bytes: 0, low: 0, high: 0, variance: 0, objects: 0, shares: [] };
}

/**
 * @param {Holder} holder
 * @param {Share} share
 */
function addShare(holder, share) {
	holder.shares.push(share);
	holder.low = holder.high = holder.bytes += share.bytes;
	holder.variance += share.variance;
	holder.objects += share.objects;
}

/** @param {Holder[]} holders */
function largestFirst(holders) {
	return new Map(holders.sort((a, b) => b.bytes - a.bytes).map(one => [one.stack, one]));
}

/**
 * @param {Profile} profile
 * @param {PackedHeap} packed
 * @returns {Heap}
 */
function heapOf(profile, { bytes: total, low, high, shares, reaches }) {
	/** @type {Map<number, Holder>} */
	const holders = new Map();

	for (let i = 0; i < shares.length; i += 4) {
		const [site, size, weight, objects] = shares.slice(i, i + 4);
		const { stack } = siteOf(profile, site);
		const holder = holders.get(stack) ?? newHolder(stack);

		holders.set(stack, holder);
		addShare(holder, { site, bytes: size, variance: size * known(weight), objects });
	}
	for (let i = 0; i < reaches.length; i += 3) {
		const holder = holders.get(reaches[i]) ?? newHolder(0);

		holder.low = Math.max(holder.bytes - known(reaches[i + 1]), 0);
		holder.high = holder.bytes + known(reaches[i + 2]);
	}
	const all = [...holders.values()];
	const missed = all.find(one => framesOf(profile, one.stack)[0]?.name === '[not sampled]');

	return { bytes: total, low: known(low), high: known(high), holders: largestFirst(all),
		isGrowth: false, missed: missed?.bytes };
}

/**
 * As `heaptally profile --at` picks it: the last at or before a time, or else the first.
 * @param {Profile} profile
 * @param {number} ns
 * @returns {PackedHeap | undefined}
 */
function momentAt({ live, survived, moments }, ns) {
	return ns >= live.ns ? survived ?? live : moments.filter(one => one.ns <= ns).pop() ?? moments[0];
}

/**
 * The margin is on the side of no change, as `heaptally diff` has it.
 * @param {Holder} before
 * @param {Holder} after
 * @returns {Change}
 */
function changeOf(before, after) {
	const [less, more] = after.bytes >= before.bytes ? [before, after] : [after, before];
	// With no sample, it may still have held a few samples' worth.
	const up = less.high !== 0 ? less.high - less.bytes : Z_95 ** 2 * more.variance / more.bytes;

	return { holder: more, before: before.bytes, after: after.bytes,
		bytes: after.bytes - before.bytes, margin: Math.hypot(more.bytes - more.low, up) };
}

/**
 * With no margin, it is ranked by its size.
 * @param {Change} change
 */
const surePart = change => Math.max(Math.abs(change.bytes) - (change.margin || 0), 0);

/**
 * By how far each surely changed; then those that may not have.
 * @param {Heap} before
 * @param {Heap} after
 */
function changesOf(before, after) {
	return [...new Set([...after.holders.keys(), ...before.holders.keys()])]
		.map(stack => changeOf(before.holders.get(stack) ?? newHolder(stack),
			after.holders.get(stack) ?? newHolder(stack)))
		.filter(change => change.bytes)
		.sort((a, b) => surePart(b) - surePart(a) || Math.abs(b.bytes) - Math.abs(a.bytes));
}

/**
 * Spreads a holder's gain over those of its sites that rose, so that bytes which only
 * moved from one of them to another don't count.
 * @param {Change} change
 * @param {Share[]} earlier the shares that it had before
 */
function gainOf({ holder, bytes: gained, margin }, earlier) {
	/** @type {Map<number, number>} */
	const rises = new Map();
	const gain = newHolder(holder.stack);
	let total = 0;

	for (const share of holder.shares)
		rises.set(share.site, (rises.get(share.site) ?? 0) + share.bytes);
	for (const share of earlier)
		rises.set(share.site, Math.max((rises.get(share.site) ?? 0) - share.bytes, 0));
	rises.forEach(rise => total += rise);
	rises.forEach((rise, site) => addShare(gain, { site, bytes: gained * rise / total,
		variance: (margin / Z_95) ** 2 * rise / total, objects: 0 }));
	return gain;
}

/**
 * The holders that grew, as a heap for the flame graph.
 * @param {Heap} before
 * @param {Change[]} changes
 * @returns {Heap}
 */
function growthOf(before, changes) {
	const gains = changes.filter(change => change.bytes > 0).map(change =>
		gainOf(change, before.holders.get(change.holder.stack)?.shares ?? []));
	const total = gains.reduce((sum, gain) => sum + gain.bytes, 0);

	return { bytes: total, low: total, high: total, holders: largestFirst(gains), isGrowth: true };
}
