// SPDX-License-Identifier: MIT
// Charts over time, drawn by dygraphs. It writes labels as markup, so it is
// given numbers only. All charts show the same stretch of the run.

/**
 * @typedef {object} Plot
 * @property {(number | null)[][]} rows time in nanoseconds, then the series
 * @property {number[]} ranks by row; the highest in view is described by default
 * @property {boolean} joined whether lines run from each row to the next
 * @property {boolean} [stepped] whether those stay level until that one
 * @property {Peak} [peak] a mark that the y axis must reach while it is in view
 * @property {object} options for dygraphs
 */

/**
 * Makes each value stand until the next.
 * @param {Plot} plot
 * @returns {Plot}
 */
function stepped(plot) {
	return { ...plot, stepped: true, options: { ...plot.options, stepPlot: true } };
}

/**
 * The greatest value drawn in a range, counting where lines cross its edges.
 * @param {Plot} plot
 * @param {[number, number]} range
 */
function topOf({ rows, joined, stepped: level, peak }, [low, high]) {
	let top = peak && peak.ns >= low && (peak.afterNs ?? peak.ns) <= high ? peak.bytes : 0;

	rows.forEach((row, i) => {
		const ns = row[0] ?? 0, next = joined ? rows[i + 1] : undefined;
		const nextNs = next?.[0] ?? ns;
		const crossed = [low, high].filter(edge => ns < edge && edge < nextNs);

		for (let column = 1; column < row.length; column++) {
			const from = row[column], to = level ? from : next?.[column] ?? null;

			if (from !== null && ns >= low && ns <= high)
				top = Math.max(top, from);
			if (from === null || to === null)
				continue;
			for (const edge of crossed)
				top = Math.max(top, from + (to - from) * (edge - ns) / (nextNs - ns));
		}
	});
	return top;
}

/**
 * Makes a dygraphs ticker whose steps are round in the unit that is shown.
 * @param {Units} units
 * @param {number} spacing the least pixels between ticks
 * @returns {(low: number, high: number, pixels: number) => {v: number, label: string}[]}
 */
function roundTicks(units, spacing) {
	return (low, high, pixels) => {
		const [size, name] = unitFor(units, high / 2);
		const least = Math.max((high - low) * spacing / Math.max(pixels, spacing), 1) / size;
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find(n => n * power >= least) ?? 10);
		const decimals = clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 9);
		const ticks = [];

		for (let n = Math.ceil(low / size / step); n * step * size <= high && ticks.length < 50; n++)
			ticks.push({ v: n * step * size,
				label: n ? `${(n * step).toFixed(decimals)}\u00a0${name}` : '0' });
		return ticks;
	};
}

/**
 * A finger can't drag to zoom, and has no keys.
 * @param {TimeView} view
 * @param {(factor: number) => void} scale
 */
function chartButtons(view, scale) {
	const earlier = signButton('‹', 'Earlier', () => view.pan(-0.5));
	const later = signButton('›', 'Later', () => view.pan(0.5));
	const out = signButton('−', 'Zoom out', () => scale(2));
	const reset = button('Reset zoom', () => view.reset());
	const update = () => {
		earlier.disabled = view.range[0] <= 0;
		later.disabled = view.range[1] >= view.endNs;
		out.disabled = reset.disabled = !view.isZoomed;
	};

	view.listen(update);
	update();
	return buttonRow(earlier, later, out, signButton('+', 'Zoom in', () => scale(0.5)), reset);
}

function chartHint() {
	return byDevice('Drag to zoom, or use ← → + − Esc.', 'Tap a point, then + to zoom in on it.');
}

class TimeChart {
	/**
	 * @param {string} label
	 * @param {TimeView} view
	 * @param {Units} units of the y axis
	 * @param {() => Plot} makePlot
	 * @param {(row: number, chosen: boolean) => void} describe told a row in view, or
	 *	-1 if there is none, and whether the reader chose it
	 */
	constructor(label, view, units, makePlot, describe) {
		this.view = view;
		this.units = units;
		this.makePlot = makePlot;
		this.describe = describe;
		/** @type {Plot} */
		this.plot = { rows: [], ranks: [], joined: false, options: {} };
		this.hovered = -1;
		/** @type {Dygraph | undefined} */
		this.graph = undefined;
		this.box = el('div', { class: 'chart', tabindex: '0', role: 'application',
			'aria-label': `${label}. Arrow keys move, plus and minus zoom.` });
		this.buttons = chartButtons(view, factor => this.scale(factor));
		this.listen();
	}

	listen() {
		const { box, view } = this;

		onKeys(box, {
			ArrowLeft: () => this.step(-1),
			ArrowRight: () => this.step(1),
			Home: () => this.select(0),
			End: () => this.select(Infinity),
			'+': () => this.scale(0.5),
			'=': () => this.scale(0.5),
			'-': () => this.scale(2),
			Escape: () => view.reset(),
		});
		box.addEventListener('mousemove', event => this.hover(this.rowAt(event)));
		box.addEventListener('mouseleave', () => this.hover(-1));
		onThemeChange(() => this.replot());
		view.listen(() => {
			this.hovered = -1;
			this.draw();
		});
	}

	/** For new figures or colours. The box must be in the document by now. */
	replot() {
		this.plot = this.makePlot();
		this.draw();
	}

	draw() {
		const { plot, view } = this;

		if (typeof Dygraph === 'undefined') {
			this.buttons.remove();
			this.box.replaceWith(absent('No chart.', 'This heaptally was built without ' +
				'dygraphs. Install `libjs-dygraphs`, then configure and build it again.'));
			this.point(undefined);
			return;
		}
		const all = { ...this.commonOptions(), ...plot.options,
			valueRange: [0, Math.max(topOf(plot, view.range), 1) * 1.1] };

		if (this.graph)
			this.graph.updateOptions({ ...all, file: plot.rows });
		else
			this.graph = new Dygraph(this.box, plot.rows, all);
	}

	commonOptions() {
		const { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;

		return {
			legend: 'never',
			dateWindow: [...this.view.range],
			rightGap: 12,
			gridLineColor: themeColor('line'),
			gridLineWidth: 1,
			axisLineColor: themeColor('faint'),
			axisLabelFontSize: 12,
			hideOverlayOnMouseOut: false,
			axes: {
				x: { ticker: roundTicks(TIME_UNITS, 64), drawGrid: false },
				y: { ticker: roundTicks(this.units, 36), axisLabelWidth: 56 },
			},
			// Its touch handlers would keep a finger from scrolling the page, and
			// with Shift or Alt it would pan without telling the view.
			interactionModel: { willDestroyContextMyself,
				/** @type {typeof mousedown} */
				mousedown: (event, ...rest) =>
					event.shiftKey || event.altKey ? undefined : mousedown(event, ...rest),
				dblclick: () => this.view.reset() },
			/** @type {(low: number, high: number) => void} */
			zoomCallback: (low, high) => this.view.show(low, high),
			/** @type {(event: MouseEvent) => void} */
			clickCallback: event => this.toggle(this.rowAt(event)),
			/** @type {(graph: Dygraph) => void} */
			drawCallback: graph => this.point(graph),
		};
	}

	/** @param {number} row */
	timeOf(row) {
		return this.plot.rows[row][0] ?? 0;
	}

	/**
	 * The first of the rows in view that score the most, or -1.
	 * @param {(row: number) => number} score
	 */
	best(score) {
		return this.plot.rows.reduce((best, _, row) => this.view.holds(this.timeOf(row)) &&
			(best < 0 || score(row) > score(best)) ? row : best, -1);
	}

	/** @param {MouseEvent} event */
	rowAt(event) {
		const ns = this.graph?.toDataXCoord(event.clientX - this.box.getBoundingClientRect().x) ?? 0;

		return this.best(row => -Math.abs(this.timeOf(row) - ns));
	}

	get selectedRow() {
		return this.view.selected?.chart === this ? this.view.selected.row : -1;
	}

	get chosenRow() {
		return this.hovered < 0 ? this.selectedRow : this.hovered;
	}

	/** The row that is marked and described. Keys and buttons start from it. */
	get shownRow() {
		return this.chosenRow < 0 ? this.best(row => this.plot.ranks[row]) : this.chosenRow;
	}

	/** @param {Dygraph | undefined} graph */
	point(graph) {
		const row = this.shownRow;

		// dygraphs would not mark the same row again after it has redrawn.
		graph?.clearSelection();
		graph?.setSelection(row);
		this.describe(row, this.chosenRow >= 0);
	}

	/** @param {number} row */
	hover(row) {
		this.hovered = row;
		this.point(this.graph);
	}

	/** @param {number} row @returns {Picked} */
	picked(row) {
		return { chart: this, row, ns: this.timeOf(row) };
	}

	/** @param {number} row */
	select(row) {
		this.view.select(this.picked(clamp(row, 0, this.plot.rows.length - 1)));
	}

	/** @param {number} row */
	toggle(row) {
		this.view.select(row < 0 || row === this.selectedRow ? null : this.picked(row));
	}

	/**
	 * With no row in view, it goes to the nearest on that side.
	 * @param {-1 | 1} by
	 */
	step(by) {
		const row = this.shownRow;
		const earlier = this.plot.rows.filter((_, i) => this.timeOf(i) < this.view.range[0]).length;

		this.select(row >= 0 ? row + by : earlier + Math.min(by, 0));
	}

	/** @param {number} factor */
	scale(factor) {
		const { view, hovered, shownRow } = this;

		view.scale(factor, shownRow < 0 ? (view.range[0] + view.range[1]) / 2 : this.timeOf(shownRow),
			hovered < 0 ? view.selected : this.picked(hovered));
	}
}
