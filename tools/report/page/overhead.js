// SPDX-License-Identifier: MIT
// What the measuring cost, and what it missed.

/**
 * @param {Figure} figure
 * @param {Host} host
 * @returns {Child[]}
 */
function figureCells({ group, key, unit, value, help }, host) {
	const shown = {
		'': count(value),
		'-ns': time(value),
		'-bytes': bytes(value),
		'-pages': bytes(value * host.gcPageBytes),
		'-pages-per-second': `${bytes(value * host.gcPageBytes)}/s`,
	}[unit];

	const sampled = group === 'profile' && unit === '-bytes';

	return [named(group ? `${group} ${key}` : key), shown, !sampled ? help :
		`${help} It comes from allocation samples, so it may differ from the counters.`];
}

/**
 * @param {Report} report
 * @param {Host} host
 */
function overheadTiles(report, host) {
	const spent = figureOf(report, 'sampling', 'overhead');
	const distance = figureOf(report, 'sampling', 'distance-now');
	const censusNs = report.census?.durationNs;
	/** @type {[string, string][]} */
	const items = [
		[`Time in samples, ${percent(spent, host.timeNs)} of the run`, time(spent)],
		['Allocation samples', count(figureOf(report, 'sampling', 'samples'))],
		['Allocated between samples, on average',
			distance > 1 ? bytes(distance) : distance ? 'all are sampled' : 'off'],
		['Snapshots', count(host.snapshots)],
		['Counting method', host.rseq ? 'rseq' : 'atomic'],
	];

	if (censusNs !== undefined)
		items.push(['Last census, with its sweep', time(censusNs)]);
	return tiles(items);
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showOverhead(section, report) {
	const { host, figures = [], losses = [] } = report;

	if (!host) {
		section.append(absent('A page profile does not say what it cost.',
			'A recording does: see `heaptally run`, or the option `record=PATH`.'));
		return;
	}
	section.append(overheadTiles(report, host),
		hint('The time is summed over threads. Counting and snapshots are not timed.'),
		losses.length ? table('Losses', ['Loss', '>Amount', 'Meaning'],
			losses.map(loss => figureCells(loss, host))) :
			el('p', {}, 'Nothing was lost: no snapshot, event, stack or page.'),
		el('details', {}, el('summary', {}, 'All figures'),
			table('All figures', ['Figure', '>Value', 'Meaning'], [
				[named('program'), '', host.program],
				...figures.map(figure => figureCells(figure, host))])));
}
