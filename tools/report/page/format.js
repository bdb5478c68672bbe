// SPDX-License-Identifier: MIT
// Numbers and names as people read them.
'use strict';

/** @typedef {[size: number, name: string][]} Units */

/** @type {Units} */
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB']
	.map((name, power) => [1024 ** power, name]);
/** @type {Units} */
const TIME_UNITS = [[1, 'ns'], [1e3, 'µs'], [1e6, 'ms'], [1e9, 's'],
	[60e9, 'min'], [3600e9, 'h'], [86400e9, 'd']];
const GROUPED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/**
 * The largest unit that fits.
 * @param {Units} units
 * @param {number} value
 */
function unitFor(units, value) {
	return units.filter(([size]) => size <= Math.abs(value)).pop() ?? units[0];
}

/**
 * To three digits, as the command prints them.
 * @param {Units} units
 * @param {number} value
 */
function scaled(units, value) {
	// The margin keeps 999.7 ms from showing as 1000 ms.
	const [size, name] = unitFor(units, value * 1.0005);
	const reach = Math.abs(value / size);
	const decimals = size === 1 || reach >= 99.95 ? 0 : reach >= 9.995 ? 1 : 2;

	return `${(value / size).toFixed(decimals)}\u00a0${name}`;
}

/** @param {number} value */
const bytes = value => scaled(BYTE_UNITS, value);
/** @param {number} ns */
const time = ns => ns ? scaled(TIME_UNITS, ns) : '0\u00a0s';
/** @param {number} value */
const count = value => GROUPED.format(value);

/**
 * @param {number} value
 * @param {string} noun
 */
function counted(value, noun) {
	return `${count(value)} ${noun}${Math.round(value) === 1 ? '' : 's'}`;
}

/**
 * Never rounds a part to nothing, or to the whole.
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
	const share = whole ? 100 * part / whole : 0;

	if (share > 0 && share < 0.1)
		return '<0.1%';
	if (share >= 99.5 && share < 100 - 1e-9)
		return '>99%';
	return `${share.toFixed(share && share < 9.95 ? 1 : 0)}%`;
}

/** @param {{low: number, high: number}} amount */
function isExact(amount) {
	return amount.high - amount.low < 1;
}

/** In place of an interval or a margin that is NaN. */
const UNBOUNDED = 'unknown: biased';

/** @param {{low: number, high: number}} amount */
function bounds(amount) {
	return isNaN(amount.high) ? UNBOUNDED : isExact(amount) ? 'exact' :
		`${bytes(amount.low)} to ${bytes(amount.high)}`;
}

/**
 * An estimate is given to three digits.
 * @param {number} objects
 * @param {{low: number, high: number}} amount the bytes that go with them
 */
function objectsIn(objects, amount) {
	return isExact(amount) ? objects : +objects.toPrecision(3);
}

/** @param {string} path */
function baseName(path) {
	return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * Spells out the characters that would hide or reorder the text around them.
 * @param {string} text
 */
function printable(text) {
	return text.replace(/[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
		c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * Text as searches compare it: as it is shown, whatever its case and spacing.
 * @param {string} text
 */
function searchable(text) {
	return printable(text.trim()).toLowerCase().replace(/\s+/g, ' ');
}
