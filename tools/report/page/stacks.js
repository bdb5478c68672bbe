// SPDX-License-Identifier: MIT
// The heap profile: a flame graph with its controls, and what it is a graph of.

/** @param {Stretch} stretch */
function stretchWords(stretch) {
	const { from, to, changes, growth } = stretch;
	const fell = changes.reduce((sum, change) => sum + Math.max(-change.bytes, 0), 0);

	return `From ${spanWords(stretch)} the heap went from ${bytes(from.bytes)} to ` +
		`${bytes(to.bytes)}. The graph has the ${bytes(growth.bytes)} that stacks gained; ` +
		(fell ? `others fell by ${bytes(fell)}.` : 'none fell.');
}

/** @param {Moment} moment */
function momentWords({ askedNs, packed }) {
	const asked = time(askedNs), at = time(packed.ns);

	return `Bytes live ${at} into the run` + (at === asked ? '' : packed.ns < askedNs ?
		`, the last time with stacks before ${asked}` : ', the first time with stacks');
}

/**
 * The subject's source, or what one label has of it.
 * @param {Subject} subject
 * @param {number} label
 */
function sourceFor({ profile, source }, label) {
	if (!('growth' in source))
		return sliceOf(profile, source, label);
	return label === ANY_LABEL ? source :
		stretchOf(profile, sliceOf(profile, source.from, label), sliceOf(profile, source.to, label));
}

/**
 * @param {Subject} subject
 * @param {PackedHeap | Stretch} source
 * @param {string} [label] that it is filtered by
 * @returns {Child[]}
 */
function subjectWords({ mode, moment, profile }, source, label) {
	const way = [' ', el('a', { href: sectionAddress('memory') }, 'Back to the chart\u00a0↑')];

	if ('growth' in source)
		return [label === undefined ? '' : `Only the ${labelNoun(profile)} ${label}. `, stretchWords(source), ...way];
	if (mode === 'moment' && moment)
		return [`${momentWords(moment)}. ${source.coverage}.`, ...way];
	if (mode === 'survived')
		return [`Bytes held after the last collection. ${source.coverage}.`];
	if (profile.processes && mode !== 'allocated')
		return [mode === 'live' ? 'Bytes not yet freed when last seen' :
			`Bytes live at ${label === undefined ? 'the peaks' : 'its peak'}`, `. ${source.coverage}.`];
	return [mode === 'live' ? 'Bytes not yet freed when the host was last seen' :
		mode === 'peak' ? `Bytes live at the heap profile's peak, ${time(source.ns)} into the run` :
			'Bytes allocated over the whole run, freed or not', `. ${source.coverage}.`];
}

/** @param {Subject} subject */
function modeChoice(subject) {
	const { moment, stretch } = subject;
	/** @type {[Mode, string][]} */
	const modes = [['live', 'Live'], ['peak', subject.profile.processes ? 'Each at its peak' : 'At the peak'],
		['allocated', 'Allocated']];

	if (subject.profile.survived)
		modes.unshift(['survived', 'Survived']);
	if (moment)
		modes.push(['moment', `At ${time(moment.packed.ns)}`]);
	if (stretch)
		modes.push(['stretch', `Growth, ${spanWords(stretch)}`]);
	return choice('Profile', modes, subject.mode, mode => subject.choose(mode));
}

/**
 * @param {ReturnType<typeof searchTree>} found
 * @param {Call} root
 * @param {Heap} heap
 */
function foundWords(found, root, heap) {
	const interval = found.outermost.length === 1 ? found.outermost[0] : intervalIn(heap, root, found);

	if (!found.calls.length)
		return 'No frame matches.';
	return `${counted(found.calls.length, 'frame')}: ${bytes(found.bytes)}` +
		`${isExact(interval) ? '' : ` (${bounds(interval)})`}, ${percent(found.bytes, root.bytes)} of all.` +
		(found.how === 'line' ? ' A frame counts all the lines of its function.' :
			found.how === 'file' ? ' No stack has that line, so this is the whole file.' : '');
}

/**
 * @param {Flame} flame
 * @param {Profile} profile
 * @param {() => Call[]} tree
 */
function flameSearch(flame, profile, tree) {
	let calls = /** @type {Call[]} */ ([]);
	const input = searchBox('Search functions, files and types', 'Search the flame graph',
		() => run());
	const matches = new Matches(input, index => flame.select(calls[index]));
	const run = () => {
		const needle = searchable(input.value);
		const found = searchTree(profile, tree(), needle);

		calls = found.calls;
		flame.box.classList.toggle('searching', !!needle);
		matches.show(needle && foundWords(found, flame.root, flame.heap), calls.length);
		flame.draw();
	};

	return { input, status: matches.box, run };
}

/**
 * @param {HTMLElement} section
 * @param {Subject} subject
 */
function showFlame(section, subject) {
	const { profile } = subject;
	let fold = false, tree = /** @type {Call[]} */ ([]), drawn = {};
	let label = ANY_LABEL, source = subject.source;
	const flame = new Flame(), tables = new HolderTables(profile);
	const labels = new LabelTable(profile);
	const search = flameSearch(flame, profile, () => tree);
	const modes = el('div', {}), words = hint(), stripes = el('span', {}), holders = el('div', {});
	const draw = () => {
		source = sourceFor(subject, label);
		const heap = 'growth' in source ? source.growth : heapOf(profile, source);

		drawn = subject.source;
		tree = treeOf(profile, heap, fold);
		flame.show(tree[0], heap);
		search.run();
		fill(stripes, heap.isGrowth ? 'are within the noise' : 'rest on few samples');
		fill(holders, ...'growth' in source ? tables.ofStretch(source) : [...tables.ofHeap(heap), ...labels.of(source)]);
	};
	const update = () => {
		const fresh = modeChoice(subject);

		// New buttons would take the keyboard's focus from the old.
		if (fresh.textContent !== modes.textContent)
			fill(modes, fresh);
		modes.querySelectorAll('input').forEach(input => input.checked = input.value === subject.mode);
		if (subject.source !== drawn)
			draw();
		fill(words, ...subjectWords(subject, source, profile.labels?.[label]?.[0]));
	};
	const filter = labelFilter(profile, chosen => {
		label = chosen;
		draw();
		update();
	});

	section.append(
		controls(modes, filter, search.input,
			checkbox('fold', 'Fold recursion', value => { fold = value; draw(); }), flame.reset),
		words, search.status, flame.box, flame.detail,
		hint('Callers are above, types are blue, and width is bytes. Striped frames ', stripes,
			'. A tall graph scrolls. ', byDevice('Click to zoom, or use the arrows, Enter and Esc.',
				'Tap a frame to zoom, and a caller to go back.')),
		holders);
	subject.listen(update);
	update();
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Space[]} _spaces
 * @param {TimeView} _view
 * @param {Subject | undefined} subject
 */
function showStacks(section, report, _spaces, _view, subject) {
	const { profile, host, family } = report;

	if (profile && subject) {
		showFlame(section, subject);
		section.append(...profile.notes.map(note => caution(`${note}.`)));
	} else if (profile) {
		section.append(absent('No allocation was sampled.', 'Try a shorter distance, such as ' +
			'`sample-bytes=4K`. The host must report allocations, as with `htally_alloc_note()`.'));
	} else {
		section.append(absent(host || family ? 'No heap profile was kept.' : 'A page profile has no stacks.',
			'Use `heaptally run`, or give the host the option `sample-bytes=on`.'));
	}
}
