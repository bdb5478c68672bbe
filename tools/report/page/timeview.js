// SPDX-License-Identifier: MIT
// What the reader is looking at on the time axis. All charts share one of these.

/** The narrowest stretch that can be shown. */
const RANGE_MIN_NS = 1000;

/**
 * @typedef {object} Picked
 * @property {TimeChart} chart where it was picked
 * @property {number} row of that chart's plot, since two rows may share a time
 * @property {number} ns
 */

/** Read its fields, change them only through its methods, and listen() for changes. */
class TimeView {
	/** @param {number} endNs */
	constructor(endNs) {
		this.endNs = Math.max(endNs, 1);
		/** @type {[lowNs: number, highNs: number]} */
		this.range = [0, this.endNs];
		/**
		 * By a click, a tap or a key, and not by hovering. It is always in range.
		 * @type {Picked | null}
		 */
		this.selected = null;
		/** @type {(() => void)[]} */
		this.listeners = [];
	}

	/** @param {() => void} listener called once after each action of the reader's */
	listen(listener) {
		this.listeners.push(listener);
	}

	get isZoomed() {
		return this.range[1] - this.range[0] < this.endNs;
	}

	/** @param {number} ns */
	holds(ns) {
		return ns >= this.range[0] && ns <= this.range[1];
	}

	/**
	 * Shows a stretch, moved if need be to lie within the run.
	 * @param {number} low
	 * @param {number} high
	 * @param {Picked | null} selected dropped if it is outside that
	 */
	show(low, high, selected = this.selected) {
		// Rounding outwards keeps a point on the very edge in view.
		const width = Math.min(Math.max(Math.ceil(high) - Math.floor(low), RANGE_MIN_NS), this.endNs);
		const start = clamp(Math.floor(low), 0, this.endNs - width);

		this.range = [start, start + width];
		this.selected = selected && this.holds(selected.ns) ? selected : null;
		this.listeners.forEach(listener => listener());
	}

	/**
	 * Moves the range just enough to hold the point.
	 * @param {Picked | null} picked
	 */
	select(picked) {
		const [low, high] = this.range;
		const shift = picked ? picked.ns - clamp(picked.ns, low, high) : 0;

		this.show(low + shift, high + shift, picked);
	}

	/**
	 * @param {number} factor of the range's width
	 * @param {number} aroundNs stays where it is on the screen
	 * @param {Picked | null} selected
	 */
	scale(factor, aroundNs, selected) {
		const [low, high] = this.range.map(ns => aroundNs + (ns - aroundNs) * factor);

		this.show(low, high, selected);
	}

	/** @param {number} share of the range's width; below 0 is earlier */
	pan(share) {
		const [low, high] = this.range;
		const shift = Math.round((high - low) * share);

		this.show(low + shift, high + shift);
	}

	reset() {
		this.show(0, this.endNs, null);
	}
}
