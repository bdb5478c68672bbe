// SPDX-License-Identifier: MIT
// Which heap the flame graph shows: a view of the whole run, or what a chart has picked.

/** @typedef {View | 'survived' | 'moment' | 'stretch'} Mode */
/** @typedef {{askedNs: number, packed: PackedHeap}} Moment */
/**
 * @typedef {object} Stretch
 * @property {PackedHeap} from
 * @property {PackedHeap} to the same, if the profile has no later one in the stretch
 * @property {Change[]} changes
 * @property {Heap} growth
 */

/**
 * What survived, if that is known. Else what is live, unless most of it has been freed, or the findings blame a function
 * that led only at the peak.
 * @param {Profile} profile
 * @param {Finding[]} findings
 * @returns {Mode}
 */
function tellingView(profile, findings) {
	const blamed = findings.find(({ kind }) => kind === 'holder' || kind === 'growth');
	/** @param {PackedHeap} packed */
	const leads = packed => blamed?.kind === 'holder' && [...heapOf(profile, packed).holders.keys()]
		.slice(0, 1).some(stack => framesOf(profile, stack)[0].name === blamed.holder);
	const { live, peak } = profile;

	if (profile.survived?.bytes)
		return 'survived';
	// In a sum, what one process ate and freed may be small beside what the rest still hold.
	if (profile.processes && live.bytes < 0.9 * peak.bytes)
		return 'peak';
	if (live.bytes && live.bytes >= peak.bytes / 4 && (leads(live) || !leads(peak)))
		return 'live';
	return peak.bytes ? 'peak' : 'allocated';
}

/**
 * @param {Profile} profile
 * @param {PackedHeap} from
 * @param {PackedHeap} to
 * @returns {Stretch}
 */
function stretchOf(profile, from, to) {
	const before = heapOf(profile, from), changes = changesOf(before, heapOf(profile, to));

	return { from, to, changes, growth: growthOf(before, changes) };
}

/** Read its fields, change them only by choose(), and listen() for changes. */
class Subject {
	/**
	 * @param {Profile} profile
	 * @param {Finding[]} findings
	 * @param {TimeView} view
	 */
	constructor(profile, findings, view) {
		this.profile = profile;
		this.view = view;
		/** Where it goes back to when the charts have nothing picked. */
		this.home = tellingView(profile, findings);
		/** @type {Mode} */
		this.mode = this.home;
		/** @type {Moment | undefined} */
		this.moment = undefined;
		/** @type {Stretch | undefined} */
		this.stretch = undefined;
		this.range = view.range;
		/** @type {(() => void)[]} */
		this.listeners = [];
		view.listen(() => this.follow());
	}

	/** @param {() => void} listener */
	listen(listener) {
		this.listeners.push(listener);
	}

	/** @param {Mode} mode */
	choose(mode) {
		this.mode = mode;
		if (mode !== 'moment' && mode !== 'stretch')
			this.home = mode;
		this.listeners.forEach(listener => listener());
	}

	/** @param {number} askedNs @returns {Moment | undefined} */
	findMoment(askedNs) {
		const { peak } = this.profile, last = momentAt(this.profile, askedNs);
		// The peak is a point of the chart, but is kept apart from the moments.
		const packed = askedNs === peak.ns && peak.bytes && last && last.ns !== askedNs ? peak : last;

		return packed && { askedNs, packed };
	}

	/** @returns {Stretch | undefined} */
	findStretch() {
		const { profile, view } = this;
		const [from, to] = view.range.map(ns => momentAt(profile, ns));

		if (!view.isZoomed || !from || !to)
			return undefined;
		if (from === this.stretch?.from && to === this.stretch.to)
			return this.stretch;
		return stretchOf(profile, from, to);
	}

	/**
	 * Turns to what the reader did last, and away from what is no longer picked. A zoom
	 * with no change to show leaves a view of the whole run alone.
	 */
	follow() {
		const { selected, range } = this.view;
		const moved = range.some((ns, i) => ns !== this.range[i]);
		const picked = selected?.ns !== this.moment?.askedNs;
		const wasPicked = this.mode === 'moment' || this.mode === 'stretch';

		this.range = range;
		this.moment = selected ? this.findMoment(selected.ns) : undefined;
		this.stretch = this.findStretch();
		if (this.moment && picked)
			this.choose('moment');
		else if (this.stretch && (wasPicked ? moved || !this.moment : moved && this.stretch.changes.length))
			this.choose('stretch');
		else if (wasPicked && !this.stretch)
			this.choose(this.moment ? 'moment' : this.home);
		else
			this.choose(this.mode);
	}

	/** What the graph is drawn from. It is the same object for as long as that holds. */
	get source() {
		const { mode, profile } = this;

		if (mode === 'stretch')
			return this.stretch ?? profile.live;
		return mode === 'moment' ? this.moment?.packed ?? profile.live : profile[mode] ?? profile.live;
	}
}
