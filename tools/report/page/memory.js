// SPDX-License-Identifier: MIT
// Memory by purpose over the run, against what is mapped and resident.

const BANDS = 8;

/**
 * @typedef {object} Band
 * @property {string} name
 * @property {string} color the name of a theme colour
 * @property {number[]} values at each point
 * @property {'area' | 'line' | 'dashed'} shape
 * @property {boolean} [hidden]
 */

/**
 * The largest purposes, the others as one, and then the lines above them.
 * @param {Report} report
 * @param {Space} space
 */
function bandsOf(report, space) {
	const { purposes, mapped } = space;
	const own = purposes.length > BANDS ? BANDS - 1 : BANDS;
	const rss = gaugeOf(report, 'rss');
	/** @type {(name: string, color: string, rows: Series[], shape: Band['shape']) => Band} */
	const band = (name, color, rows, shape) => ({ name, color, shape,
		values: (report.points ?? []).map(point =>
			rows.reduce((sum, row) => sum + point.live[row.column], 0)) });
	const bands = purposes.slice(0, own).map((p, i) =>
		band(sizeClassWords(p) ?? p.name, `series-${i}`, [p], 'area'));

	if (purposes.length > own)
		bands.push(band(`${purposes.length - own} others`, 'faint', purposes.slice(own), 'area'));
	if (mapped)
		bands.push(band('mapped', 'text', [mapped], 'line'));
	if (rss?.peak)
		bands.push(band('RSS', 'alarm', [rss], 'dashed'));
	return bands;
}

/**
 * Draws a tick above the chart for each collection, at most one to a pixel.
 * @param {Collection[]} collections
 * @returns {(context: CanvasRenderingContext2D, area: PlotArea, graph: Dygraph) => void}
 */
function collectionMarks(collections) {
	return (context, area, graph) => {
		let last = NaN;

		context.fillStyle = themeColor('muted');
		for (const [, endNs, pauseNs] of collections) {
			const x = Math.round(graph.toDomXCoord(endNs - pauseNs));
			const width = Math.max(graph.toDomXCoord(endNs) - x, 1);

			if (x !== last || width > 1)
				context.fillRect(x, area.y, width, 7);
			last = x;
		}
	};
}

/**
 * @param {Report} report
 * @param {Space} space
 */
function crossingsOf(report, space) {
	return (report.crossings ?? []).filter(crossing => crossing.space === space.name);
}

/**
 * Draws a dot for each crossing of a limit, below the collections' ticks.
 * @param {CanvasRenderingContext2D} context
 * @param {PlotArea} area
 * @param {Dygraph} graph
 * @param {Crossing[]} crossings
 */
function drawCrossings(context, area, graph, crossings) {
	context.fillStyle = themeColor('alarm');
	for (const { ns } of crossings) {
		context.beginPath();
		context.arc(graph.toDomXCoord(ns), area.y + 12, 3, 0, 2 * Math.PI);
		context.fill();
	}
}

/**
 * An arrowhead on the peak. If no point shows it, a bar spans the time that it fell in.
 * @param {CanvasRenderingContext2D} context
 * @param {PlotArea} area
 * @param {Dygraph} graph
 * @param {Peak} peak
 */
function drawPeak(context, area, graph, { ns, afterNs = ns, bytes: size }) {
	const left = Math.max(graph.toDomXCoord(afterNs), area.x);
	const right = Math.min(graph.toDomXCoord(ns), area.x + area.w);
	const x = (left + right) / 2, y = graph.toDomYCoord(size);

	if (left > right + 1)
		return;
	context.fillStyle = themeColor('text');
	context.fillRect(left, y - 1, right - left, 1);
	context.beginPath();
	context.moveTo(x, y - 3);
	context.lineTo(x - 5, y - 11);
	context.lineTo(x + 5, y - 11);
	context.fill();
}

/** @param {Peak} peak */
function peakKey({ ns, afterNs, bytes: size, total }) {
	return el('span', { class: 'key peak' }, el('i', { class: 'arrow' }),
		`peak${total === undefined ? '' : ' of all spaces'}: ${bytes(total ?? size)}` +
		(afterNs === undefined ? ` at ${time(ns)}` : afterNs < ns ?
			` or more, between ${time(afterNs)} and ${time(ns)}` : ` or more, by ${time(ns)}`));
}

/**
 * Areas are stacked here, since dygraphs would stack the lines too.
 * @param {Report} report
 * @param {Space} space
 * @param {Band[]} bands
 * @returns {Plot}
 */
function memoryPlot(report, space, bands) {
	/** @type {Plot['rows']} */
	const rows = (report.points ?? []).map((point, i) => {
		let sum = 0;

		return [point.ns, ...bands.map(band => {
			const value = Math.max(band.values[i], 0);

			if (band.hidden)
				return 0;
			return band.shape === 'area' ? sum += value : value;
		})];
	});
	const marks = collectionMarks(report.collections ?? []);
	// With a purpose hidden, the areas no longer add up to it.
	const peak = bands.some(band => band.hidden && band.shape === 'area') ? undefined : space.peak;

	// Counters start from nothing. RSS does not.
	rows.unshift([0, ...bands.map(band => band.shape === 'dashed' ? null : 0)]);
	return { rows, ranks: [-1, ...space.used], joined: true, peak, options: {
		labels: ['time', ...bands.map((_, i) => `s${i}`)],
		visibility: bands.map(band => !band.hidden),
		fillAlpha: 1,
		/** @type {typeof marks} */
		underlayCallback: (context, area, graph) => {
			marks(context, area, graph);
			drawCrossings(context, area, graph, crossingsOf(report, space));
			if (peak)
				drawPeak(context, area, graph, peak);
		},
		series: Object.fromEntries(bands.map((band, i) => [`s${i}`, {
			color: themeColor(band.color),
			fillGraph: band.shape === 'area',
			strokeWidth: band.shape === 'area' ? 0 : 1.5,
			strokePattern: band.shape === 'dashed' ? [5, 3] : null,
		}])),
	} };
}

/**
 * @param {Band} band
 * @param {HTMLElement} value
 * @param {() => void} redraw
 */
function legendKey(band, value, redraw) {
	const key = button(el('i', { class: band.shape, style: `color: var(--${band.color})` }), () => {
		band.hidden = !band.hidden;
		key.setAttribute('aria-pressed', `${!band.hidden}`);
		redraw();
	}, { 'aria-pressed': 'true', title: band.name });

	key.append(el('span', {}, band.name), value);
	return key;
}

/** @param {Series} row */
function rowLabel(row) {
	const sizes = sizeClassWords(row);

	if (row.kind !== 'purpose')
		return el('span', {}, 'mapped', ...row.kind === 'source' ? [' from ', named(row.name)] : []);
	return el('span', {}, named(row.name), ...sizes ? [' ', el('small', {}, sizes)] : []);
}

/** @returns {SortedTable<Series>} */
function purposeTable() {
	return new SortedTable('Purposes', [
		textColumn('Purpose', row => row.kind !== 'purpose' ? `mapped ${row.name}` :
			`${sizeClassOf(row)?.[0] ?? row.name}`, rowLabel),
		numberColumn('Last', row => row.live, bytes),
		numberColumn('Peak', row => row.peak, bytes),
		numberColumn('Allocated in all', row => row.added, bytes),
		numberColumn('Allocations', row => row.calls, count),
	], -1);
}

/** @param {Report} report */
function gaugeTable(report) {
	const gauges = seriesOf(report).filter(row => row.kind === 'gauge');
	/** @type {(value: number, row: Series) => string} */
	const amount = (value, row) => SIZE_GAUGES.has(row.name) ? bytes(value) : count(value);
	/** @param {Series} row */
	const meaning = row => SIZE_GAUGES.get(row.name) ?? "A number in the host's own unit";
	/** @type {Column<Series>[]} */
	const columns = [
		textColumn('Gauge', row => row.name, row => named(row.name)),
		numberColumn('Last', row => row.live, amount),
		numberColumn('Peak', row => row.peak, amount),
		textColumn('What it measures', meaning, meaning),
	];

	return gauges.length > 0 && el('details', {}, el('summary', {}, counted(gauges.length, 'gauge')),
		new SortedTable('Gauges', columns, -1).show(gauges));
}

/** @param {Space} space */
function spaceWords({ purposes, mapped }) {
	const outers = (purposes[0] ?? mapped)?.inside ?? [];

	return [...outers.flatMap(({ space, name }, i) =>
		[i ? ' and ' : 'This space lives in ', named(`${space}/${name}`)]),
	outers.length > 0 && ', so its bytes are counted there too. ',
	purposes.some(sizeClassOf) &&
		"Each purpose is a size class: malloc's blocks whose usable size is in that range. ",
	mapped && 'Mapped is what has been taken from the system, whether in use or not.'];
}

/**
 * @param {Report} report
 * @param {Space[]} spaces
 * @param {TimeView} view
 * @param {Subject | undefined} subject
 * @param {HTMLElement} section
 */
function showSpaces(report, spaces, view, subject, section) {
	const points = report.points ?? [];
	const legend = el('div', { class: 'legend' });
	const readout = el('output', { class: 'readout' });
	const purposes = purposeTable(), words = hint();
	let space = spaces[0];
	let bands = /** @type {Band[]} */ ([]), values = /** @type {HTMLElement[]} */ ([]);
	const plot = () => memoryPlot(report, space, bands);
	const chart = new TimeChart('Memory by purpose', view, BYTE_UNITS, plot, (row, chosen) => {
		// The plot's first row is the start, before any point.
		const i = row - 1;
		const at = chosen ? 'At' : view.isZoomed ? 'At its fullest in view,' :
			space.peak?.afterNs === undefined ? 'At its fullest,' : 'At its fullest snapshot,';

		fill(readout, ...row < 0 ? ['No snapshot is in view.'] :
			[`${at} ${time(points[i]?.ns ?? 0)}: `, strong(bytes(space.used[i] ?? 0)), ' in use']);
		bands.forEach((band, n) => fill(values[n],
			row < 0 || (i < 0 && band.shape === 'dashed') ? '–' : bytes(band.values[i] ?? 0)));
	});
	/** @param {string} index */
	const choose = index => {
		space = spaces[+index];
		bands = bandsOf(report, space);
		values = bands.map(() => el('b', {}));
		fill(legend, ...bands.map((band, n) => legendKey(band, values[n], () => chart.replot())),
			space.peak && peakKey(space.peak),
			!!report.collections?.length &&
				el('span', { class: 'key' }, el('i', { class: 'tick' }), 'collections, along the top'),
			!!crossingsOf(report, space).length &&
				el('span', { class: 'key' }, el('i', { class: 'dot' }), 'a limit was reached'));
		purposes.show([...space.purposes, ...space.mapped ? [space.mapped] : [], ...space.sources]);
		fill(words, ...spaceWords(space));
		chart.replot();
	};

	section.append(controls(spaces.length > 1 &&
		choice('Space', spaces.map((one, i) => [`${i}`, one.name]), '0', choose),
	readout, chart.buttons), chart.box,
	...nodes([subject && typeof Dygraph !== 'undefined' && pickNotes(subject)]), legend,
	hint(chartHint(), ' ', byDevice('Click', 'Tap'), ' a name to hide it.',
		gaugeOf(report, 'rss') ? ' RSS is all of the process that is in RAM.' :
			' RSS is drawn under heaptally run, or from a gauge named rss.'),
	purposes.box, words);
	choose('0');
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Space[]} spaces
 * @param {TimeView} view
 * @param {Subject | undefined} subject
 */
function showMemory(section, report, spaces, view, subject) {
	const { host, points = [] } = report;

	if (!host) {
		section.append(absent('A page profile has no history.', 'Report on a recording for ' +
			'that: `heaptally run -o run.htr -- COMMAND`, or the option `record=PATH`.'));
		return;
	}
	if (!spaces.length)
		section.append(absent('Nothing was counted.', 'A host counts with ' +
			'`htally_count_alloc()`; under `heaptally run`, leave the option `exact` at 1.'));
	else if (points.length < 3)
		section.append(absent('Too few snapshots to show a trend.', 'Give a shorter interval, ' +
			'such as `interval=10ms`, and have the host call `htally_poll()`.'));
	if (spaces.length)
		showSpaces(report, spaces, view, subject, section);
	section.append(...nodes([gaugeTable(report)]));
}
