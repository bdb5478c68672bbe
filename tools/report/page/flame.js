// SPDX-License-Identifier: MIT
// A flame graph, root on top. Only the frames in sight are in the document.

const FRAME_HEIGHT = 22;
const FRAME_MIN_WIDTH = 1.5;
const FLAME_ROWS = 22;
const FLAME_ROWS_MIN = 10;
const TRUNK_ROWS = 5;
/** A row looks blank when its frames cover less than this share of it. */
const ROW_FILLED = 0.3;

/**
 * The same function always has the same shade.
 * @param {string} name
 */
function shadeOf(name) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 65521;
	return hash % 4;
}

class Flame {
	constructor() {
		this.root = this.zoomed = this.selected = newCall(null, '', '', false);
		/** @type {Heap} */
		this.heap = { bytes: 0, low: 0, high: 0, holders: new Map(), isGrowth: false };
		/** What the reader last zoomed to. It may be of an earlier tree, and absent from this. */
		this.wanted = this.root;
		/** The depth of the last row that does not look blank. */
		this.filledDepth = 0;
		/** @type {Map<EventTarget | null, Call>} */
		this.shown = new Map();
		this.sheet = el('div', {});
		this.box = el('div', { class: 'flame', tabindex: '0', role: 'application',
			'aria-label': 'Flame graph. Arrow keys move, Enter zooms, Escape resets.' },
		this.sheet);
		this.detail = el('output', { class: 'detail' });
		this.reset = button('Reset zoom', () => this.unzoom());
		this.listen();
	}

	listen() {
		const { box } = this;

		box.addEventListener('scroll', () => this.draw());
		addEventListener('resize', () => {
			this.layOut();
			this.draw();
		});
		box.addEventListener('mousemove', event =>
			this.describe(this.shown.get(event.target) ?? this.selected));
		box.addEventListener('mouseleave', () => this.describe(this.selected));
		box.addEventListener('click', event => {
			const call = this.shown.get(event.target);

			if (call)
				this.zoom(call);
		});
		onKeys(box, {
			ArrowUp: () => this.select(this.selected.parent),
			ArrowDown: () => this.select(this.selected.children[0]),
			ArrowLeft: () => this.step(-1),
			ArrowRight: () => this.step(1),
			Home: () => this.select(this.root),
			End: () => this.select(this.leafOf(this.selected)),
			Enter: () => this.zoom(this.selected),
			Escape: () => this.unzoom(),
		});
	}

	/**
	 * Stays zoomed to the same call, or as near to it as this tree goes.
	 * @param {Call} root
	 * @param {Heap} heap that it is the tree of
	 */
	show(root, heap) {
		this.heap = heap;
		this.root = root;
		this.zoomed = counterpartOf(root, this.wanted);
		this.open();
	}

	unzoom() {
		this.zoomed = this.wanted = this.root;
		this.open();
	}

	/** Fits the box to the frames that are wide enough to be drawn. */
	layOut() {
		const { zoomed } = this;
		const least = FRAME_MIN_WIDTH * zoomed.bytes / Math.max(this.box.clientWidth, 1);
		let rows = zoomed.depth;

		for (let row = [zoomed]; row.length; rows++) {
			if (row.reduce((sum, call) => sum + call.bytes, 0) >= ROW_FILLED * zoomed.bytes)
				this.filledDepth = rows;
			row = row.flatMap(call => call.children).filter(call => call.bytes >= least);
		}
		this.sheet.style.height = `${rows * FRAME_HEIGHT}px`;
		this.box.style.height = `${FRAME_HEIGHT * (rows <= FLAME_ROWS ? rows :
			clamp(this.filledDepth + 3, FLAME_ROWS_MIN, FLAME_ROWS))}px`;
	}

	/**
	 * A graph that is too tall to fit opens on the zoomed call, or else where its trunk
	 * first forks; but higher, if there is little to see below that.
	 */
	open() {
		const { box, root, zoomed } = this;
		let call = zoomed;

		this.layOut();
		while (zoomed === root && call.children[0]?.bytes >= Math.max(0.9 * call.bytes, root.bytes / 2))
			call = call.children[0];
		box.scrollTop = Math.min((call.depth - TRUNK_ROWS) * FRAME_HEIGHT,
			(this.filledDepth + 3) * FRAME_HEIGHT - box.clientHeight);
		this.select(box.scrollTop ? call : zoomed);
	}

	/** @param {Call} call */
	leafOf(call) {
		while (call.children.length)
			call = call.children[0];
		return call;
	}

	/** @param {number} by */
	step(by) {
		const siblings = this.selected.parent?.children ?? [];

		this.select(siblings[siblings.indexOf(this.selected) + by]);
	}

	/**
	 * Whether one call is another, or under it.
	 * @param {Call | null} call
	 * @param {Call} outer
	 */
	isWithin(call, outer) {
		while (call && call.depth > outer.depth)
			call = call.parent;
		return call === outer;
	}

	/** @param {Call} call */
	zoom(call) {
		this.zoomed = this.wanted = call;
		this.layOut();
		this.select(call);
	}

	/**
	 * Zooms too, if the call would be out of sight or too thin to see.
	 * @param {Call | null | undefined} call
	 */
	select(call) {
		if (!call)
			return;
		if (call !== this.zoomed &&
			(!this.isWithin(call, this.zoomed) || this.widthOf(call) < FRAME_MIN_WIDTH)) {
			this.zoom(call);
			return;
		}
		this.selected = call;
		this.reset.disabled = !this.wanted.parent;
		reveal(this.box, call.depth * FRAME_HEIGHT, 2 * FRAME_HEIGHT);
		this.describe(call);
		this.draw();
	}

	/** @param {Call} call */
	widthOf(call) {
		return this.box.clientWidth * call.bytes / this.zoomed.bytes;
	}

	/** @param {Call} call */
	isUnsure({ low, high, bytes: size }) {
		return this.heap.isGrowth ? !low && high > 0 : high - low > size;
	}

	/** @param {Call} call */
	describe(call) {
		const { isGrowth } = this.heap;
		const meaning = !call.isType && !call.file && STAND_INS.get(call.name);

		fill(this.detail,
			el('span', {}, call.isType && 'type ', named(call.name), ' ', meaning || baseName(call.file)),
			el('span', {}, strong(isGrowth ? signedBytes(call.bytes) : bytes(call.bytes)),
				isNaN(call.high) ? ', by a biased sampler' :
					isExact(call) ? ', exact' : isGrowth ? ` ±${bytes(call.high - call.bytes)}` :
					`, 95% within ${bounds(call)}`,
				isGrowth && this.isUnsure(call) && ', within noise',
				` · ${percent(call.bytes, this.root.bytes)} of all`,
				isGrowth ? ' that grew' :
					!meaning && ` · ${counted(objectsIn(call.objects, call), 'object')}`));
	}

	/**
	 * @param {Call} call
	 * @param {number} left
	 * @param {number} width
	 */
	place(call, left, width) {
		const frame = el('div', {}, width > 24 && call.name.slice(0, 300));

		frame.className = [call.isType ? 'type' : `shade-${shadeOf(call.name)}`,
			this.isUnsure(call) ? 'unsure' : '', call.matches ? 'match' : '',
			call.depth < this.zoomed.depth ? 'outer' : '',
			call === this.selected ? 'selected' : ''].join(' ');
		Object.assign(frame.style, { top: `${call.depth * FRAME_HEIGHT}px`,
			left: `${left}px`, width: `${Math.max(width - 1, 1)}px` });
		this.shown.set(frame, call);
		this.sheet.append(frame);
	}

	draw() {
		const { box, zoomed } = this;
		const first = Math.floor(box.scrollTop / FRAME_HEIGHT) - 4;
		const last = first + FLAME_ROWS + 8;
		const full = box.clientWidth, scale = full / zoomed.bytes;
		const pending = zoomed.bytes ? [zoomed] : [];

		this.shown.clear();
		this.sheet.replaceChildren();
		for (let call = zoomed.parent; call && call.depth >= first; call = call.parent) {
			if (call.depth <= last)
				this.place(call, 0, full);
		}
		for (let call; (call = pending.pop());) {
			if (call.depth >= first && call.depth <= last)
				this.place(call, (call.start - zoomed.start) * scale, call.bytes * scale);
			for (const child of call.children) {
				if (child.depth > last || child.bytes * scale < FRAME_MIN_WIDTH)
					break;
				pending.push(child);
			}
		}
	}
}
