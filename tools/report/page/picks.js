// SPDX-License-Identifier: MIT
// Under the memory chart: a line on what is picked there, and the way to its stacks.

/** @param {number} change */
const signedBytes = change => `${change < 0 ? '−' : change ? '+' : ''}${bytes(Math.abs(change))}`;

/** @param {Stretch} stretch */
const spanWords = ({ from, to }) => `${time(from.ns)} to ${time(to.ns)}`;

/**
 * @param {Profile} profile
 * @param {Moment} moment
 * @returns {Child[]}
 */
function momentLine(profile, { packed }) {
	const [top] = heapOf(profile, packed).holders.values();

	return [`At ${time(packed.ns)}, `, ...!top ? ['no sampled allocation was live.'] :
		[named(framesOf(profile, top.stack)[0].name), ' held the most: ', strong(bytes(top.bytes)),
			` of the ${bytes(packed.bytes)} in the profile.`]];
}

/**
 * @param {Profile} profile
 * @param {Stretch} stretch
 * @returns {Child[]}
 */
function stretchLine(profile, stretch) {
	/** @param {Change} change */
	const nameOf = change => framesOf(profile, change.holder.stack)[0].name;
	// Rounding is listed only once it is a hundredth of the heap, which is no growth.
	const top = stretch.changes.find(change =>
		change.bytes > 0 && surePart(change) && nameOf(change) !== '[rounding]');

	if (stretch.from === stretch.to)
		return ['No change of stacks was kept in so short a stretch. Zoom out.'];
	return [`From ${spanWords(stretch)}, `, ...!top ? ['no stack grew by more than the noise.'] :
		[named(nameOf(top)), ' grew the most: ', strong(signedBytes(top.bytes)), '.']];
}

/** @param {Subject} subject */
function pickNotes(subject) {
	const { profile } = subject;
	const box = el('div', { class: 'picks', 'aria-live': 'polite' });
	/** @type {(mode: Mode, words: Child[], label: string) => HTMLElement} */
	const line = (mode, words, label) => {
		const link = el('a', { href: sectionAddress('stacks'), 'data-mode': mode }, `${label}\u00a0↓`);

		link.addEventListener('click', () => subject.choose(mode));
		return el('p', { class: 'picked' }, ...words, ' ', link);
	};
	const idle = el('p', {}, !profile.moments.length ?
		'This recording kept no stacks over time, so only its last point can show who held memory.' :
		byDevice('Click a point to see who held memory then, or drag over a stretch to see what grew.',
			'Tap a point to see who held memory then, or zoom in on a stretch to see what grew.'));
	const update = () => {
		const { moment, stretch } = subject;

		fill(box, moment && line('moment', momentLine(profile, moment), 'See who held it'),
			stretch && line('stretch', stretchLine(profile, stretch), 'See what grew'),
			!moment && !stretch && idle);
	};

	// The subject began to listen first, so it has followed the view by then.
	subject.view.listen(update);
	update();
	return box;
}
