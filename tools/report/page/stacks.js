// SPDX-License-Identifier: MIT
// The heap profile: a flame graph with its controls, and the top holders.

/** @param {Holder} holder */
function holderStack(holder) {
	return el('div', { class: 'stack' }, ...holder.stack.map(frame =>
		el('div', { title: frame.file }, named(frame.name), ' ', el('small', {}, place(frame)))));
}

/** @param {Holder} holder */
function holderKind({ type, purpose }) {
	return el('div', { class: 'stack' }, ...[type, purpose].map(name =>
		name && el('div', {}, named(name))));
}

/** @param {Holders} all */
function holderTable(all) {
	return el('div', {},
		el('h3', {}, `${bytes(all.bytes)} in ${counted(all.count, 'stack')}`,
			all.count > all.holders.length && `: the top ${all.holders.length}`),
		table('Top stacks',
			['>Size', 'Innermost frames', 'Type and purpose', '>95% within', '>Share', '>Objects'],
			all.holders.map(holder => [strong(bytes(holder.bytes)), holderStack(holder),
				holderKind(holder), bounds(holder), percent(holder.bytes, all.bytes),
				count(objectsIn(holder.objects, holder))])));
}

/**
 * A search box whose Enter steps through the matches.
 * @param {Flame} flame
 * @param {() => Call[]} tree
 */
function flameSearch(flame, tree) {
	const input = searchBox('Search functions, files and types', 'Search the flame graph',
		() => run());
	const status = el('output', { class: 'found' });
	let calls = /** @type {Call[]} */ ([]), at = -1;
	const run = () => {
		const found = searchTree(tree(), input.value);
		const interval = intervalOf(found);

		calls = found.calls;
		at = -1;
		flame.box.classList.toggle('searching', !!input.value);
		fill(status, input.value && (!calls.length ? 'No frame matches.' :
			`${counted(calls.length, 'frame')}: ${bytes(found.bytes)}` +
			`${isExact(interval) ? '' : ` (${bounds(interval)})`}, ` +
			`${percent(found.bytes, flame.root.bytes)} of all. Enter steps through them.`));
		flame.draw();
	};

	onKeys(input, { Enter: () => flame.select(calls[at = (at + 1) % (calls.length || 1)]) });
	return { input, status, run };
}

/**
 * @param {HTMLElement} section
 * @param {Profile} profile
 */
function showFlame(section, profile) {
	let view = tellingView(profile), fold = false, tree = /** @type {Call[]} */ ([]);
	const flame = new Flame();
	const search = flameSearch(flame, () => tree);
	const holders = el('div', {});
	const update = () => {
		tree = treeOf(profile, view, fold);
		flame.show(tree);
		search.run();
		fill(holders, profile[view].count ? holderTable(profile[view]) :
			absent('No sampled allocation is left.', 'Try Peak or Allocated.'));
	};
	/** @type {[View, string][]} */
	const views = [['live', 'Live'], ['peak', 'At the peak'], ['allocated', 'Allocated']];

	section.append(
		controls(choice('Profile', views, view, value => { view = value; update(); }),
			search.input,
			checkbox('fold', 'Fold recursion', value => { fold = value; update(); }),
			flame.reset),
		search.status, flame.box, flame.detail,
		hint('Callers are above, types are blue, and width is bytes. Striped frames rest on ',
			'few samples. ', byDevice('Click to zoom, or use the arrows, Enter and Esc.',
				'Tap a frame to zoom, and a caller to go back.')),
		holders);
	update();
}

/**
 * @param {HTMLElement} section
 * @param {Report} report
 */
function showStacks(section, { profile, host }) {
	if (profile?.allocated.bytes) {
		showFlame(section, profile);
		section.append(...profile.notes.map(note => caution(`${note}.`)));
	} else if (profile) {
		section.append(absent('No allocation was sampled.', 'Try a shorter distance, such as ' +
			'`sample-bytes=4K`. The host must report allocations, as with `htally_alloc_note()`.'));
	} else {
		section.append(absent(host ? 'No heap profile was kept.' : 'A page profile has no stacks.',
			'Use `heaptally run`, or give the host the option `sample-bytes=on`.'));
	}
}
