// SPDX-License-Identifier: MIT
// What follows from the figures, with no drawing.

/** @typedef {Row & {column: number}} Series */
/**
 * @typedef {object} Peak
 * @property {number} bytes
 * @property {number} ns the first point that shows it
 * @property {string} largest the purpose that had the most of it
 * @property {number} largestBytes
 * @property {number} [afterNs] set if it fell in a gap, which began then
 */
/**
 * Spaces may overlap, as a page cache does with its heap: never add them up.
 * @typedef {object} Space
 * @property {string} name
 * @property {Series[]} purposes the highest peak first
 * @property {Series[]} sources
 * @property {Series | undefined} mapped
 * @property {number[]} used at each point
 * @property {Peak} peak of what is used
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
 * Highs of different rows need not coincide, so only one at a time counts.
 * @param {Point[]} points
 * @param {Series[]} purposes
 * @param {number[]} used
 */
function peakOf(points, purposes, used) {
	/** @type {Peak} */
	let peak = { bytes: 0, ns: 0, largest: '', largestBytes: 0 };
	/** @param {number[]} values */
	const largestOf = values => purposes.reduce((most, { name, column }) =>
		values[column] > most.largestBytes ? { largest: name, largestBytes: values[column] } : most,
	{ largest: '', largestBytes: 0 });

	points.forEach(({ ns, live, high }, i) => {
		const lone = largestOf(high);

		if (lone.largestBytes > Math.max(used[i], peak.bytes))
			peak = { bytes: lone.largestBytes, ns, afterNs: points[i - 1]?.ns ?? 0, ...lone };
		else if (used[i] > peak.bytes)
			peak = { bytes: used[i], ns, ...largestOf(live) };
	});
	return peak;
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

		return { name, purposes, sources: own('source'), mapped: own('mapped').pop(),
			used, peak: peakOf(points, purposes, used) };
	}).sort((a, b) => b.peak.bytes - a.peak.bytes);
}

/**
 * A host that frees its heap on the way out would hide what had grown. This
 * leaves out a last fall, if it is in the last tenth and by more than half.
 * @param {Report} report
 * @param {Space} space
 */
function beforeTeardown({ host, points = [] }, { used }) {
	const last = points.length - 1;
	let i = last;

	if (host?.state !== 'exited')
		return points;
	while (i > 0 && points[i].ns >= 0.9 * host.timeNs && used[i - 1] >= used[i])
		i--;
	return used[last] < used[i] / 2 ? points.slice(0, i + 1) : points;
}

/**
 * How a purpose changed from the first snapshot to the last. Collected memory
 * rises and falls, so a trend is judged by the least that it held in each
 * quarter of that time, and by the median, lest a few dips decide. The first
 * quarter is left to warming up.
 * @param {Point[]} points
 * @param {Series} purpose
 */
function growthOf(points, purpose) {
	const first = points[0], last = points[points.length - 1];
	const length = (last.ns - first.ns) / 4;
	const quarters = [1, 2, 3].map(n => points
		.filter(p => p.ns >= first.ns + n * length && p.ns <= first.ns + (n + 1) * length + 1)
		.map(p => p.live[purpose.column]).sort((a, b) => a - b));
	const lows = quarters.map(levels => levels[0]);
	const medians = quarters.map(levels => levels[levels.length >> 1]);
	/** @type {(levels: number[], factor: number) => boolean} */
	const climbs = ([a, b, c], factor) => a <= b && b < c && c > a * factor;
	const judged = points.length >= 5 && quarters.every(levels => levels.length);

	return { purpose, judged, early: lows[0], late: lows[2],
		change: last.live[purpose.column] - (first === last ? 0 : first.live[purpose.column]),
		rising: judged && climbs(lows, 1.1) && climbs(medians, 1.05) };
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
