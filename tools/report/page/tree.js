// SPDX-License-Identifier: MIT
// The tree behind a flame graph. Stacks may be thousands deep: no recursion.

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {string} file
 * @property {boolean} isType a leaf that names what was allocated
 * @property {Call | null} parent
 * @property {Call[]} children those with bytes, the largest first
 * @property {number} depth
 * @property {number} start the bytes to its left
 * @property {number} bytes
 * @property {number} low
 * @property {number} high
 * @property {Holder | null} holder of all its bytes; null if there are several
 * @property {number} variance
 * @property {number} objects
 * @property {boolean} matches
 */

/**
 * The 95% interval, as htally_estimate_interval() has it.
 * @param {{bytes: number, variance: number}} estimate
 */
function intervalOf({ bytes: value, variance }) {
	const shift = value > 0 ? Z_95 * Z_95 / 2 * variance / value : 0;
	const reach = Math.sqrt(shift * (2 * value + shift));

	return { low: value + shift - reach, high: value + shift + reach };
}

/**
 * The interval of a part of a heap. Its own variance bounds it, and so does the whole
 * less the rest, which is what the counters know. Bytes with no sample may be its too.
 * @param {Heap} heap
 * @param {Call} root
 * @param {{bytes: number, variance: number}} part
 */
function intervalIn(heap, root, part) {
	if (heap.isGrowth) {
		const margin = Z_95 * Math.sqrt(part.variance);

		return { low: Math.max(part.bytes - margin, 0), high: part.bytes + margin };
	}
	if (part.bytes === root.bytes)
		return { low: heap.low, high: heap.high };
	const own = intervalOf(part);

	// With a biased part in it, the whole bounds nothing.
	if (isNaN(root.variance))
		return { low: own.low, high: own.high + (heap.missed ?? 0) };
	const rest = intervalOf({ bytes: root.bytes - part.bytes,
		variance: Math.max(root.variance - part.variance, 0) });

	return { low: clamp(heap.low - rest.high, own.low, part.bytes),
		high: Math.min(clamp(heap.high - rest.low, part.bytes, own.high) + (heap.missed ?? 0),
			Math.max(heap.high, part.bytes)) };
}

/**
 * A call that is just one holder has the interval that the table gives for that.
 * @param {Heap} heap
 * @param {Call} root
 * @param {Call} call
 */
function bound(heap, root, call) {
	const holder = heap.isGrowth || call === root ? null : call.holder;
	const { low, high } = holder?.bytes === call.bytes ? holder : intervalIn(heap, root, call);

	call.low = low;
	call.high = Math.min(high, holder?.high ?? high);
}

/**
 * @param {Call} call
 * @param {{bytes: number, variance: number, objects: number}} part
 * @param {Holder | null} holder whose part it is
 */
function addPart(call, part, holder) {
	call.holder = !call.bytes || call.holder === holder ? holder : null;
	call.bytes += part.bytes;
	call.variance += part.variance;
	call.objects += part.objects;
}

/**
 * @param {Call | null} parent
 * @param {string} name
 * @param {string} file
 * @param {boolean} isType
 * @returns {Call}
 */
function newCall(parent, name, file, isType) {
	return { name, file, isType, parent, children: [], depth: parent ? parent.depth + 1 : 0,
		start: 0, bytes: 0, low: 0, high: 0, holder: null, variance: 0, objects: 0, matches: false };
}

/**
 * Every call, each after its parent, with only its own bytes.
 * @param {Profile} profile
 * @param {Heap} heap
 * @param {boolean} fold a function that calls itself becomes one frame
 */
function callsOf(profile, heap, fold) {
	const calls = [newCall(null, 'all', '', false)];
	const callAt = [0], functionOf = [-1];
	/** @type {Map<string, number>} */
	const known = new Map();
	/** @type {(parent: number, id: number, name: string, file: string) => number} */
	const child = (parent, id, name, file) => {
		const key = `${parent} ${id} ${id < 0 ? name : ''}`;

		if (!known.has(key)) {
			known.set(key, calls.push(newCall(calls[parent], name, file, id < 0)) - 1);
			functionOf.push(id);
		}
		return known.get(key) ?? 0;
	};

	for (let i = 0; i < profile.nodes.length; i += 2) {
		const parent = callAt[profile.nodes[i]], id = profile.nodes[i + 1];

		callAt.push(fold && functionOf[parent] === id ? parent :
			child(parent, id, ...profile.functions[id]));
	}
	for (const holder of heap.holders.values()) {
		for (const share of holder.shares.filter(one => one.bytes)) {
			const { node, type } = siteOf(profile, share.site);

			addPart(calls[type ? child(callAt[node], -1, type, '') : callAt[node]], share, holder);
		}
	}
	return calls;
}

/**
 * The calls that have bytes, laid out, in depth-first order from the root.
 * @param {Profile} profile
 * @param {Heap} heap
 * @param {boolean} fold
 */
function treeOf(profile, heap, fold) {
	const calls = callsOf(profile, heap, fold);
	const pending = [calls[0]], order = [];

	for (const call of calls.reverse()) {
		if (!call.parent || !call.bytes)
			continue;
		call.parent.children.push(call);
		addPart(call.parent, call, call.holder);
	}
	for (let call; (call = pending.pop());) {
		let start = call.start;

		order.push(call);
		bound(heap, order[0], call);
		call.children.sort((a, b) => b.bytes - a.bytes || (a.name < b.name ? -1 : 1));
		for (const child of call.children) {
			child.start = start;
			start += child.bytes;
		}
		for (let i = call.children.length; i--;)
			pending.push(call.children[i]);
	}
	return order;
}

/**
 * Whether two calls are of one function, or of one type.
 * @param {Call} a
 * @param {Call} b
 */
function isSame(a, b) {
	return a.name === b.name && a.file === b.file && a.isType === b.isType;
}

/**
 * The call that stands for one of another tree, or else its nearest caller. Either
 * tree may have its recursion folded.
 * @param {Call} root
 * @param {Call} other
 */
function counterpartOf(root, other) {
	const path = [];
	let call = root;

	for (; other.parent; other = other.parent)
		path.push(other);
	for (const step of path.reverse()) {
		let next;

		for (let at = /** @type {Call | undefined} */ (call); at && !next;
			at = at.children.find(child => isSame(child, call)))
			next = at.children.find(child => isSame(child, step));
		if (!next && !isSame(step, call))
			break;
		call = next ?? call;
	}
	return call;
}
