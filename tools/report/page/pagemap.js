// SPDX-License-Identifier: MIT
// A cell for each page, on a canvas that holds only the rows in sight.

const MAP_HEIGHT = 400;
const CELL_MAX = 24;
/** The least side of the outline of the selected page, which a tiny cell would hide. */
const MARK_MIN = 10;
const OCCUPANCY_STEPS = 5;
const MAP_COLORS = ['full-0', 'full-1', 'full-2', 'full-3', 'full-4', 'empty', 'wash'];
/** Where a page's pairs of type and count begin. */
const PAGE_TYPES = 5;

/** @param {Page} page */
const occupancyOf = page => page[3] * page[4] / page[2];

/** @param {Page} page */
function addressOf([high, low]) {
	return `0x${(BigInt(high) << 32n | BigInt(low)).toString(16)}`;
}

class PageMap {
	/**
	 * @param {(page: Page | undefined) => void} describe
	 * @param {(index: number) => void} onSelect
	 */
	constructor(describe, onSelect) {
		/** @type {Page[]} */
		this.pages = [];
		/** @type {(page: Page) => boolean} */
		this.wanted = () => true;
		this.describe = describe;
		this.onSelect = onSelect;
		this.selected = -1;
		/** Pixels added to the side of the cell that makes all pages fit. */
		this.zoomed = 0;
		this.cell = this.columns = 1;
		this.canvas = el('canvas', {});
		this.sheet = el('div', {}, this.canvas);
		this.box = el('div', { class: 'map', tabindex: '0', role: 'application',
			'aria-label': 'Page map. Arrow keys move, plus and minus zoom.' }, this.sheet);
		this.listen();
	}

	listen() {
		const { box, canvas } = this;

		box.addEventListener('scroll', () => this.draw());
		addEventListener('resize', () => this.layOut());
		onThemeChange(() => this.draw());
		canvas.addEventListener('mousemove', event => this.describe(this.pages[this.indexAt(event)]));
		canvas.addEventListener('mouseleave', () => this.describe(this.pages[this.selected]));
		canvas.addEventListener('click', event => this.select(this.indexAt(event)));
		onKeys(box, {
			ArrowLeft: () => this.move(-1),
			ArrowRight: () => this.move(1),
			ArrowUp: () => this.move(-this.columns),
			ArrowDown: () => this.move(this.columns),
			Home: () => this.select(0),
			End: () => this.select(this.pages.length - 1),
			'+': () => this.zoom(1),
			'=': () => this.zoom(1),
			'-': () => this.zoom(-1),
		});
	}

	/** @param {Page[]} pages in any order; the selected one stays so */
	show(pages) {
		this.selected = pages.indexOf(this.pages[this.selected]);
		this.pages = pages;
		this.layOut();
	}

	/** @param {MouseEvent} event */
	indexAt(event) {
		const column = Math.floor(event.offsetX / this.cell);
		const row = Math.floor((event.offsetY + this.box.scrollTop) / this.cell);

		return column < this.columns ? row * this.columns + column : -1;
	}

	/** @param {number} by */
	move(by) {
		const index = this.selected < 0 ? 0 : this.selected + by;

		if (this.pages[index])
			this.select(index);
	}

	/** @param {number} index one that no page has selects none */
	select(index) {
		const page = this.pages[index];

		this.selected = page ? index : -1;
		if (page)
			reveal(this.box, Math.floor(index / this.columns) * this.cell - MARK_MIN,
				this.cell + 2 * MARK_MIN);
		this.describe(page);
		this.onSelect(this.selected);
		this.draw();
	}

	/** @param {number} direction */
	zoom(direction) {
		const first = this.box.scrollTop / this.cell * this.columns;
		const cell = Math.min(Math.round(this.cell * 2 ** direction), CELL_MAX);

		this.zoomed = Math.max(this.zoomed + cell - this.cell, 0);
		this.layOut();
		this.box.scrollTop = first / this.columns * this.cell;
		this.select(this.selected);
	}

	layOut() {
		const width = Math.max(this.box.clientWidth, 1);
		/** @param {number} cell */
		const heightAt = cell =>
			Math.ceil(this.pages.length / Math.max(Math.floor(width / cell), 1)) * cell;
		let fitting = 16;

		while (fitting > 1 && heightAt(fitting) > MAP_HEIGHT)
			fitting--;
		this.cell = Math.min(fitting + this.zoomed, CELL_MAX);
		this.columns = Math.max(Math.floor(width / this.cell), 1);
		const height = Math.min(heightAt(this.cell), MAP_HEIGHT);

		this.sheet.style.height = `${heightAt(this.cell)}px`;
		this.box.style.height = this.canvas.style.height = `${height}px`;
		this.canvas.width = Math.round(width * devicePixelRatio);
		this.canvas.height = Math.round(height * devicePixelRatio);
		this.draw();
	}

	/**
	 * An index into MAP_COLORS.
	 * @param {Page} page
	 */
	colorOf(page) {
		if (!this.wanted(page))
			return OCCUPANCY_STEPS + 1;
		if (!page[4])
			return OCCUPANCY_STEPS;
		return Math.min(Math.floor(page[3] * page[4] * OCCUPANCY_STEPS / page[2]),
			OCCUPANCY_STEPS - 1);
	}

	/**
	 * A pixel for each page: filling as many rectangles is far slower.
	 * @param {number} first a row
	 * @param {number} rows
	 */
	picture(first, rows) {
		const { columns, pages } = this;
		const image = new ImageData(columns, rows);
		const pixels = new DataView(image.data.buffer);
		const colors = MAP_COLORS.map(name => parseInt(`${themeColor(name).slice(1)}ff`, 16));
		const canvas = el('canvas', { width: `${columns}`, height: `${rows}` });

		pages.slice(first * columns, (first + rows) * columns).forEach((page, i) =>
			pixels.setUint32(4 * i, colors[this.colorOf(page)]));
		canvas.getContext('2d')?.putImageData(image, 0, 0);
		return canvas;
	}

	draw() {
		const { canvas, cell, columns, selected } = this;
		const context = canvas.getContext('2d'), top = Math.round(this.box.scrollTop);
		const first = Math.floor(top / cell), rows = Math.ceil(MAP_HEIGHT / cell) + 1;

		if (!context)
			return;
		context.resetTransform();
		context.clearRect(0, 0, canvas.width, canvas.height);
		context.scale(devicePixelRatio, devicePixelRatio);
		context.translate(0, -top);
		context.imageSmoothingEnabled = false;
		context.drawImage(this.picture(first, rows), 0, first * cell, columns * cell, rows * cell);
		for (let i = 1; cell > 4 && i <= Math.max(rows, columns); i++) {
			context.clearRect(i * cell - 1, top, 1, MAP_HEIGHT);
			context.clearRect(0, (first + i) * cell - 1, columns * cell, 1);
		}
		if (selected < 0)
			return;
		const side = Math.max(cell, MARK_MIN), margin = (side - cell) / 2;

		context.strokeStyle = themeColor('text');
		context.lineWidth = 2;
		context.strokeRect(selected % columns * cell - margin,
			Math.floor(selected / columns) * cell - margin, side, side);
	}
}
