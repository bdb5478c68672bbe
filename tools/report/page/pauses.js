// SPDX-License-Identifier: MIT
// How long collections took, and when.

/** @param {PlotEvent} event */
function plotStems({ drawingContext, dygraph, color, points }) {
	const ground = dygraph.toDomYCoord(0);
	const width = clamp(400 / points.length, 1, 4);

	drawingContext.fillStyle = color;
	for (const { canvasx, canvasy } of points)
		drawingContext.fillRect(canvasx - width / 2, ground, width,
			Math.min(canvasy - ground, -1));
}

/**
 * @param {Report} report
 * @param {Host} host
 * @param {Collection[]} longest first
 */
function pauseTiles(report, host, longest) {
	const total = figureOf(report, 'gc', 'pause');
	/** @param {number} share by nearest rank */
	const quantile = share => longest.length ?
		time(longest[longest.length - Math.ceil(share * longest.length)][2]) : '–';

	return tiles([
		['Collections', count(figureOf(report, 'gc', 'collections'))],
		[`Total, ${percent(total, host.timeNs)} of the run`, time(total)],
		['Median', quantile(0.5)],
		['99th percentile', quantile(0.99)],
		['Longest', time(figureOf(report, 'gc', 'pause-max'))],
		['Longest wait to start', time(figureOf(report, 'gc', 'latency-max'))],
	]);
}

/**
 * @param {HTMLElement} section
 * @param {Host} host
 * @param {Collection[]} collections
 * @param {TimeView} view
 */
function showPauseChart(section, host, collections, view) {
	const byStart = [...collections].sort((a, b) => (a[1] - a[2]) - (b[1] - b[2]));
	const rows = byStart.map(([, endNs, pauseNs]) => [endNs - pauseNs, pauseNs]);
	const readout = el('output', { class: 'readout' });
	const plot = () => ({ rows, ranks: rows.map(row => row[1]), joined: false, options: {
		labels: ['time', 'pause'], colors: [themeColor('series-0')], plotter: plotStems } });
	const chart = new TimeChart('Pauses', view, TIME_UNITS, plot, (row, chosen) => {
		if (row < 0)
			return fill(readout, 'No pause starts in view.');
		const [cycle, endNs, pauseNs, reclaimed, , reason, kind] = byStart[row];

		return fill(readout,
			chosen ? 'Collection' : `The longest${view.isZoomed ? ' in view' : ''} is collection`,
			` ${cycle}`, ...kind ? [' (', named(kind), ')'] : [], `, at ${time(endNs - pauseNs)}: `,
			strong(time(pauseNs)), `, reclaimed ${bytes(reclaimed * host.gcPageBytes)} `,
			reason && named(reason));
	});

	chart.box.classList.add('short');
	section.append(controls(readout, chart.buttons), chart.box,
		hint('Each bar is one pause. ', chartHint()));
	chart.replot();
}

/**
 * @param {Host} host
 * @param {Kind[]} kinds
 */
function kindTable({ gcPageBytes }, kinds) {
	return table('Kinds of collection', ['Kind', '>Collections', '>Total', '>Longest', '>Reclaimed'],
		kinds.map(kind => [named(kind.name), count(kind.collections), time(kind.pause_ns),
			time(kind.pause_max_ns), bytes(kind.reclaimed_pages * gcPageBytes)]));
}

/**
 * @param {Host} host
 * @param {boolean} hasKinds
 * @returns {SortedTable<Collection>}
 */
function pauseTable({ gcPageBytes }, hasKinds) {
	/** @type {Column<Collection>} */
	const kind = textColumn('Kind', one => one[6], one => one[6] && named(one[6]));

	return new SortedTable('The longest pauses', [
		numberColumn('Collection', ([cycle]) => cycle, count),
		...hasKinds ? [kind] : [],
		numberColumn('Started at', ([, endNs, pauseNs]) => endNs - pauseNs, time),
		numberColumn('Pause', ([, , pauseNs]) => pauseNs, time),
		numberColumn('Reclaimed', ([, , , reclaimed]) => reclaimed * gcPageBytes, bytes),
		numberColumn('Heap reserved after', ([, , , , reserved]) => reserved * gcPageBytes, bytes),
		textColumn('Reason', ([, , , , , reason]) => reason,
			([, , , , , reason]) => reason && named(reason)),
	], hasKinds ? 3 : 2);
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Space[]} _spaces
 * @param {TimeView} view
 */
function showPauses(section, report, _spaces, view) {
	const { host, collections = [], gc_kinds: kinds = [] } = report;
	const ended = figureOf(report, 'gc', 'collections');
	// A nested collection is part of the outer one's pause.
	const pauses = collections.filter(([, , , , , , , outer]) => !outer);
	const longest = [...pauses].sort((a, b) => b[2] - a[2]);

	if (!host || !ended) {
		section.append(absent('No collection was recorded.', 'A collector reports them with ' +
			'`htally_gc_start()` and `htally_gc_end()`. For an unmodified program, use ' +
			'`heaptally run` with `--host=boehm` or `--host=lua`.'));
		return;
	}
	if (!figureOf(report, 'gc', 'pause')) {
		section.append(absent(`${counted(ended, 'collection')} ended, with no length.`,
			'A pause is timed from `htally_gc_start()`, which this host did not call.'));
		return;
	}
	section.append(pauseTiles(report, host, longest));
	if (kinds.length)
		section.append(kindTable(host, kinds));
	if (pauses.length < collections.length)
		section.append(hint(`${counted(collections.length - pauses.length, 'collection')} ran ` +
			'inside another, and the two make one pause.',
		kinds.length > 0 && " The inner one's time counts only for its own kind."));
	if (collections.length < ended)
		section.append(caution(`Only ${count(collections.length)} of the ${count(ended)} ` +
			'collections are kept for the marks, bars and percentiles. Raise the option ',
		named('events'), ' to keep more.'));
	if (!longest.length)
		return;
	showPauseChart(section, host, pauses, view);
	section.append(el('details', {}, el('summary', {}, 'The longest pauses'),
		pauseTable(host, kinds.length > 0).show(longest),
		hint('Reserved is the memory that the collector holds for its heap, live or not. ',
			'Reclaimed is how far that fell during the collection.')));
}
