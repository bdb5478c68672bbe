// SPDX-License-Identifier: MIT
// Several processes: the table of them, and their memory over time.

/** @typedef {Process & {index: number}} Listed */

/** @param {Process} one */
const hasDied = ({ state }) => state === 'killed' || state === 'died';

/**
 * A process's name, which leads to its own report if the file has that.
 * @param {Report} report
 * @param {Process[]} processes
 * @param {number} index
 */
function processLink(report, processes, index) {
	const href = ownAddress(report, index, 'findings'), name = named(processes[index].name);

	return href ? el('a', { href }, name) : name;
}

/**
 * The function that held the most, which leads to the stacks of just that process.
 * @param {Subject | undefined} subject
 * @param {number} index
 */
function leaderCell(subject, index) {
	const [name, size, sure] = subject?.profile.leaders?.[index] ?? ['', 0, false];
	const label = subject?.profile.processes?.indexOf(index) ?? -1;

	if (!name)
		return '–';
	const link = label < 0 ? named(name) : el('a', { href: sectionAddress('stacks') }, named(name));

	if (label >= 0)
		link.addEventListener('click', () => {
			subject?.choose('peak');
			chooseLabel(label);
		});
	return el('div', { class: 'stack' }, el('div', {}, link),
		el('div', {}, el('small', {}, bytes(size), !sure && ', from few samples')));
}

/**
 * @param {Report} report
 * @param {Process[]} processes
 * @param {Subject | undefined} subject
 * @returns {Column<Listed>[]}
 */
function processColumns(report, processes, subject) {
	/** @param {Listed} one */
	const who = ({ index, parent, operand }) => el('div', { class: 'stack' },
		el('div', {}, processLink(report, processes, index)),
		parent !== undefined && el('div', {}, el('small', {}, 'from ', named(processes[parent].name))),
		!ownAddress(report, index, '') && el('div', {}, el('small', {}, named(operand))));
	/** @param {number} size */
	const known = size => size < 0 ? '–' : bytes(size);

	return [
		textColumn('Process', one => one.name, who),
		numberColumn('Peak', one => one.peak, size => strong(bytes(size))),
		textColumn('Largest holder then', one => subject?.profile.leaders?.[one.index][0] ?? '',
			one => leaderCell(subject, one.index)),
		numberColumn('Last', one => one.live, bytes),
		numberColumn('Inherited', one => one.inherited ?? -1, known),
		numberColumn('Peak RSS', one => one.rss || -1, known),
		numberColumn('Began', one => one.startNs, time),
		numberColumn('Seen for', one => one.lastNs - one.startNs, time),
		textColumn('State', one => one.state,
			one => el('span', { class: hasDied(one) ? 'alarming' : '' }, one.state)),
	];
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Space[]} _spaces
 * @param {TimeView} _view
 * @param {Subject | undefined} subject
 */
function showProcesses(section, report, _spaces, _view, subject) {
	const processes = report.family?.processes ?? [];
	const listed = processes.map((one, index) => ({ ...one, index })).sort((a, b) => b.weight - a.weight);
	const sorted = new SortedTable('Processes', processColumns(report, processes, subject), -1);
	const found = el('output', {}), without = processes.length - (report.reports?.length ?? 0);
	const search = searchBox('Search names, ids, holders and states', 'Search the processes', () => {
		const needle = searchable(search.value);
		const matches = listed.filter(({ name, state, index }) =>
			searchable(`${name} ${subject?.profile.leaders?.[index][0] ?? ''} ${state}`).includes(needle));

		sorted.show(matches);
		fill(found, needle && `${count(matches.length)} of ${count(listed.length)}`);
	});

	section.append(...nodes([listed.length > TABLE_ROWS && controls(search, found), sorted.show(listed),
		hint('The largest come first, by their peaks or the RSS that they gained. ' +
			'A name leads to that process\'s own report',
			subject && ', and a holder to its stacks', '. Peak and Last leave out what it inherited at a ' +
			'fork. RSS counts shared pages in each process, so it does not add up.',
			report.family?.estimated && ' Some have no exact counters, and their sizes are estimates.'),
		without > 0 && el('p', { class: 'absent' },
			strong(`${count(without)} of them ${without === 1 ? 'has no report of its' :
				'have no report of their'} own here.`), ' Write one from the recording under its name: ',
			named('heaptally report RECORDING -o one.html'))]));
}

/**
 * @param {Family} family
 * @param {Point[]} points
 * @returns {Band[]}
 */
function processBands({ processes, bands, peak }, points) {
	const others = processes.length - bands.length;
	const names = [...bands.map(index => processes[index].name), `${count(others)} others`,
		'inherited, and no longer a parent\'s'];

	return names.map(/** @returns {Band} */ (name, i) => ({ name, shape: 'area',
		color: i < bands.length ? `series-${i}` : i === bands.length ? 'faint' : 'muted',
		values: points.map(point => point.live[i]) }))
		.filter((band, i) => i < bands.length ||
			(i === bands.length ? others > 0 : band.values.some(size => size > peak / 1000)));
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Space[]} _spaces
 * @param {TimeView} view
 * @param {Subject | undefined} subject
 */
function showFamilyMemory(section, report, _spaces, view, subject) {
	const { family, points = [] } = report;

	if (!family?.peak) {
		section.append(absent('Nothing was counted.', 'Under `heaptally run`, leave the option `exact` at 1.'));
		return;
	}
	const bands = processBands(family, points), values = bands.map(() => el('b', {}));
	const used = points.map(point => point.live.reduce((sum, size) => sum + size, 0));
	const peak = { space: '', bytes: family.peak, ns: family.peakNs };
	const space = { name: '', purposes: [], sources: [], mapped: undefined, used, peak, most: peak.bytes };
	const died = family.processes.filter(hasDied).length;
	const readout = el('output', { class: 'readout' });
	const plot = () => stepped(memoryPlot(report, space, bands));
	const chart = new TimeChart('Memory by process', view, BYTE_UNITS, plot, (row, chosen) => {
		// The plot's first row is the start, before any point.
		const i = row - 1;
		const at = chosen ? 'At' : view.isZoomed ? 'At the fullest point in view,' : 'At the fullest point,';

		fill(readout, ...row < 0 ? ['No point is in view.'] :
			[`${at} ${time(points[i]?.ns ?? 0)}: `, strong(bytes(used[i] ?? 0)), ' in use']);
		bands.forEach((band, n) => fill(values[n], row < 0 ? '–' : bytes(band.values[i] ?? 0)));
	});

	section.append(controls(readout, chart.buttons), chart.box,
		...nodes([subject && typeof Dygraph !== 'undefined' && pickNotes(subject)]),
		el('div', { class: 'legend' },
			...bands.map((band, n) => legendKey(band, values[n], () => chart.replot())), peakKey(peak)),
		hint(chartHint(), ' ', byDevice('Click', 'Tap'), ' a name to hide it. Memory shared since a ' +
			'fork counts once, as the parent\'s for as long as that holds it.'),
		...nodes([died > 0 && caution(`${count(died)} of them died, which leaves no time of death. ` +
			'The chart has each only until it was last seen, so the sum may have been higher.')]));
	chart.replot();
}
