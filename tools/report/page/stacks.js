// SPDX-License-Identifier: MIT
// The heap profile: a flame graph with its controls, and the top holders.

/** @param {Holder} holder */
function holderStack(holder) {
	return el('div', { class: 'stack' }, ...holder.stack.map(frame =>
		el('div', { title: frame.file }, named(frame.name), ' ', el('small', {}, place(frame)))));
}

/**
 * @param {Report} report
 * @param {Holder} holder
 */
function holderKind({ rows }, { type, purpose }) {
	const row = rows?.find(one => one.kind === 'purpose' && one.name === purpose);

	return el('div', { class: 'stack' }, type && el('div', {}, named(type)),
		purpose && el('div', {}, row && sizeClassWords(row) || named(purpose)));
}

/**
 * @param {Report} report
 * @param {() => number} total the bytes of all holders
 * @returns {SortedTable<Holder>}
 */
function holderTable(report, total) {
	return new SortedTable('Top stacks', [
		numberColumn('Size', holder => holder.bytes, size => strong(bytes(size))),
		textColumn('Innermost frames', holder => holder.stack[0]?.name ?? '', holderStack),
		textColumn('Type and purpose', ({ type, purpose }) => `${type ?? ''} ${purpose ?? ''}`,
			holder => holderKind(report, holder)),
		numberColumn('95% within', holder => holder.low, (_, holder) => bounds(holder)),
		numberColumn('Share', holder => holder.bytes, size => percent(size, total())),
		numberColumn('Objects', holder => objectsIn(holder.objects, holder), count),
	], 0);
}

/** @param {Holders} all */
function holdersHeading(all) {
	return el('h3', {}, `${bytes(all.bytes)} in ${counted(all.count, 'stack')}`,
		all.count > all.holders.length && `: the top ${all.holders.length}`);
}

/**
 * @param {Report} report
 * @param {View} view
 */
function viewWords(report, view) {
	const peakTime = time(figureOf(report, 'profile', 'peak-time'));

	return `${{
		live: 'Bytes not yet freed when the host was last seen',
		peak: `Bytes live at the heap profile's peak, ${peakTime} into the run`,
		allocated: 'Bytes allocated over the whole run, freed or not',
	}[view]}, from allocation samples.`;
}

/**
 * @param {ReturnType<typeof searchTree>} found
 * @param {number} total the bytes of the whole graph
 */
function foundWords(found, total) {
	const interval = intervalOf(found);

	if (!found.calls.length)
		return 'No frame matches.';
	return `${counted(found.calls.length, 'frame')}: ${bytes(found.bytes)}` +
		`${isExact(interval) ? '' : ` (${bounds(interval)})`}, ${percent(found.bytes, total)} of all.` +
		(found.how === 'line' ? ' A frame counts all the lines of its function.' :
			found.how === 'file' ? ' No top stack has that line, so this is the whole file.' : '');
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
		matches.show(needle && foundWords(found, flame.root.bytes), calls.length);
		flame.draw();
	};

	return { input, status: matches.box, run };
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 * @param {Profile} profile
 */
function showFlame(section, report, profile) {
	let view = tellingView(profile), fold = false, tree = /** @type {Call[]} */ ([]);
	const flame = new Flame();
	const search = flameSearch(flame, profile, () => tree);
	const words = hint(), holders = el('div', {});
	const list = holderTable(report, () => profile[view].bytes);
	const update = () => {
		tree = treeOf(profile, view, fold);
		flame.show(tree[0]);
		search.run();
		fill(words, viewWords(report, view));
		fill(holders, ...profile[view].count ?
			[holdersHeading(profile[view]), list.show(profile[view].holders)] :
			[absent('No sampled allocation is left.', 'Try Peak or Allocated.')]);
	};
	/** @type {[View, string][]} */
	const views = [['live', 'Live'], ['peak', 'At the peak'], ['allocated', 'Allocated']];

	section.append(
		controls(choice('Profile', views, view, value => { view = value; update(); }),
			search.input,
			checkbox('fold', 'Fold recursion', value => { fold = value; update(); }),
			flame.reset),
		words, search.status, flame.box, flame.detail,
		hint('Callers are above, types are blue, and width is bytes. Striped frames rest on ',
			'few samples. A tall graph scrolls. ', byDevice('Click to zoom, or use the arrows, Enter and Esc.',
				'Tap a frame to zoom, and a caller to go back.')),
		holders);
	update();
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showStacks(section, report) {
	const { profile, host } = report;

	if (profile?.allocated.bytes) {
		showFlame(section, report, profile);
		section.append(...profile.notes.map(note => caution(`${note}.`)));
	} else if (profile) {
		section.append(absent('No allocation was sampled.', 'Try a shorter distance, such as ' +
			'`sample-bytes=4K`. The host must report allocations, as with `htally_alloc_note()`.'));
	} else {
		section.append(absent(host ? 'No heap profile was kept.' : 'A page profile has no stacks.',
			'Use `heaptally run`, or give the host the option `sample-bytes=on`.'));
	}
}
