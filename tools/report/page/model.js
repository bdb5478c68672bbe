// SPDX-License-Identifier: MIT
// What follows from the figures, with no drawing.

/** @typedef {Row & {column: number}} Series */
/**
 * Spaces may overlap, as a page cache does with its heap: never add them up.
 * @typedef {object} Space
 * @property {string} name
 * @property {Series[]} purposes the highest peak first
 * @property {Series[]} sources
 * @property {Series | undefined} mapped
 * @property {number[]} used at each point
 * @property {number} most that is known to have been used
 * @property {Peak | undefined} peak if the findings tell of this one
 */

/** @param {Report} report @returns {Series[]} */
function seriesOf(report) {
	return (report.rows ?? []).map((row, column) => ({ ...row, column }));
}

/**
 * @param {Report} report
 * @param {string} name
 */
function gaugeOf(report, name) {
	return seriesOf(report).find(row => row.kind === 'gauge' && row.name === name);
}

/**
 * @param {Report} report
 * @param {string} group
 * @param {string} key
 */
function figureOf(report, group, key) {
	return report.figures?.find(f => f.group === group && f.key === key)?.value ?? 0;
}

/**
 * Those that have counted something, the highest peak first.
 * @param {Report} report
 * @returns {Space[]}
 */
function spacesOf(report) {
	const rows = seriesOf(report).filter(row => row.added || row.live);
	const points = report.points ?? [];
	const names = new Set(rows.filter(row => row.kind !== 'gauge').map(row => row.space));

	return [...names].map(name => {
		/** @param {Row['kind']} kind */
		const own = kind => rows.filter(row => row.kind === kind && row.space === name);
		const purposes = own('purpose').sort((a, b) => b.peak - a.peak);
		const used = points.map(point => purposes.reduce(
			(sum, p) => sum + Math.max(point.live[p.column], 0), 0));
		const peak = report.peak?.space === name ? report.peak : undefined;

		return { name, purposes, sources: own('source'), mapped: own('mapped').pop(),
			used, peak, most: peak?.bytes ?? Math.max(0, ...used) };
	}).sort((a, b) => +!a.peak - +!b.peak || b.most - a.most);
}

/** @param {PageSum} sum */
const wasteOf = sum => sum.bytes - sum.live;

/**
 * Those whose pinned pages waste the most come first.
 * @param {Census} census
 */
function worstTypes(census) {
	return [...census.types].sort((a, b) =>
		wasteOf(b.pinned) - wasteOf(a.pinned) || b.on.pages - a.on.pages);
}
