// SPDX-License-Identifier: MIT
// Works the controls of the reports of controls.sh. host.c has the truths.
import { FRAMES, flameCover, framesInSight, is, ok, page, plan, rows, says, using }
	from './checks.mjs';

const SEARCH = '#stacks [type=search]', FILTER = '#pages [type=search]';
/** dygraphs has inputs of its own, which are never shown. */
const FIELDS = ':is(input, select, textarea):not(.dygraph-roller)';
const CHART = '#memory .chart', READOUT = '#memory .readout';
const labelled = (id, label) => `#${id} [aria-label="${label}"]`;
const column = (label, n) => page.texts(`${rows(label)} td:nth-child(${n})`);
const show = view => page.click('#stacks .choice span', view);

/** The numbers on an axis, in whatever unit it has. */
async function ticks(id, axis) {
	return (await page.texts(`#${id} .dygraph-axis-label-${axis}`)).map(parseFloat);
}

/** Where a time is on the screen, by the labels of the memory chart. */
async function placeOf(seconds) {
	const { y, height } = await page.box(CHART);
	const [[t0, x0], [t1, x1]] = await page.run(() =>
		[...document.querySelectorAll('#memory .dygraph-axis-label-x')].slice(1, 3).map(e => {
			const { x, width } = e.getBoundingClientRect();

			return [parseFloat(e.textContent), x + width / 2];
		}));

	await page.settle();
	return [x0 + (x1 - x0) * (seconds - t0) / (t1 - t0), y + height / 2];
}

async function drag(from, to) {
	const [start, end] = [await placeOf(from), await placeOf(to)];

	await page.mouse('Pressed', ...start);
	await page.mouse('Moved', ...end);
	await page.mouse('Released', ...end);
	await page.mouse('Moved', 1, 1);
	await page.settle();
}

/** What every field holds, whatever its kind. */
function fields() {
	return page.run(s => [...document.querySelectorAll(s)]
		.map(e => ['radio', 'checkbox'].includes(e.type) ? e.checked : e.value), FIELDS);
}

/** Gives each field another value, as a reader would. Returns those that it missed. */
async function changeFields() {
	const before = await fields();
	const kinds = await page.run(s => [...document.querySelectorAll(s)]
		.map((e, i) => [e.type, e.dataset.field = i, e.matches('.choice :last-child > *')]), FIELDS);

	for (const [type, i, isLast] of kinds) {
		const field = `[data-field="${i}"]`;

		if (type === 'checkbox' || isLast)
			await page.click(`label:has(${field})`);
		else if (type.startsWith('select'))
			await page.run(s => {
				const select = document.querySelector(s);

				select.selectedIndex = select.length - 1;
				select.dispatchEvent(new Event('change', { bubbles: true }));
			}, field);
		else if (type !== 'radio')
			await page.type(field, 'e');
	}
	const after = await fields();

	return kinds.filter(([type, i, isLast]) => after[i] === before[i] && (type !== 'radio' || isLast));
}

/** The fields and the figures must be as they were together, at first or when left. */
async function back(name) {
	const state = async () => JSON.stringify([await fields(),
		await page.texts('.legend, .found, .readout, h3, tbody, #pages .detail')]);

	await page.open(`${name}.html`);
	const first = await state();

	await page.click('nav a', 'Stacks');
	is(`${name}: every field is changed`, await changeFields(), []);
	const changed = await state();
	const agree = async how => {
		const now = await state();

		ok(`${name}: fields and figures agree after ${how}`,
			now === first || now === changed, now, first);
	};

	await page.run(() => history.back());
	await page.until(() => !location.hash);
	await page.settle();
	await agree('Back within the page');
	await page.open('elsewhere.html');
	await page.open(`${name}.html`);
	await changeFields();
	await page.open('elsewhere.html');
	await page.back();
	await agree('Back from another page');
}

/** What Safari does to a page that it kept. */
async function backInSafari() {
	await changeFields();
	const left = await fields();

	await page.run(() => {
		dispatchEvent(new Event('pagehide'));
		for (const e of document.querySelectorAll('input'))
			[e.value, e.checked] = [e.defaultValue, e.defaultChecked];
		for (const e of document.querySelectorAll('option'))
			e.selected = e.defaultSelected;
	});
	is('a reset of inputs on return changes none', await fields(), left);
}

async function zoomedAxes() {
	for (const key of [3, 4])
		await page.click(`#memory .legend button:nth-of-type(${key})`);
	await drag(0.5, 5.5);
	is('the y axis follows the zoom', (await ticks('memory', 'y')).at(-1), 12);
	await says('so does the readout', READOUT, 'At its fullest in view, 4.00 s: 12.0 MiB');
	await says('and the legend', '#memory .legend', 'cache 4.00 MiB');
	is("the pauses' axis too", (await ticks('pauses', 'y')).at(-1), 4);
	await says('and their readout', '#pauses .readout', 'in view is collection 2, at 4.00 s');
	await page.press(CHART, 'Escape', 'End');
	await drag(0.5, 5.5);
	await says('a point that leaves the view is dropped', READOUT, 'in view, 4.00 s');
	await drag(3.4, 3.6);
	await says('between two snapshots', READOUT, 'No snapshot is in view');
	is('the axis fits the line between them', (await ticks('memory', 'y')).at(-1), 8);
	await page.press(CHART, 'ArrowRight');
	await says('and an arrow goes to the next', READOUT, 'At 4.00 s');
}

async function zoomKeys() {
	const around = async (id, seconds) => {
		const all = await ticks(id, 'x');

		return all[0] <= seconds && seconds <= all.at(-1) && all.at(-1) - all[0] < 2;
	};

	await page.press(CHART, 'Escape', '+', '+', '+', '+');
	ok('keys zoom on the point shown', await around('memory', 12), await ticks('memory', 'x'));
	await says('which stays', READOUT, '12.0 s: 52.0 MiB');
	await page.press('#pauses .chart', 'Escape', '+', '+', '+', '+');
	ok('or on the longest pause', await around('pauses', 18), await ticks('pauses', 'x'));
	await page.press(CHART, 'Escape', 'ArrowLeft');
	await says('arrows start from the point shown', READOUT, 'At 11.0 s');
	await page.mouse('Moved', ...await placeOf(5));
	await page.press(CHART, '+', '+', '+', '+');
	ok('or on the point under the mouse', await around('memory', 5), await ticks('memory', 'x'));
	await says('hints speak of a mouse', '#memory .hint', 'Drag to zoom');
	ok('and not of a finger', !/\bTap\b/.test(await page.text('main')));
	await page.press(CHART, 'Escape');
}

async function touch() {
	const span = async id => (await ticks(id, 'x')).filter((_, i, all) => !i || i === all.length - 1);
	const whole = await span('memory');

	is('no hint asks for a mouse or keys',
		(await page.text('main')).match(/\b(drag|click|point at|enter|esc|arrows)\b/gi), null);
	await says('they say what to tap', '#memory .hint', 'Tap a point, then +');
	await page.tapAt(...await placeOf(4));
	await says('a tap picks a point', READOUT, 'At 4.00 s: 12.0 MiB');
	await page.tap(labelled('memory', 'Zoom in'));
	await page.tap(labelled('memory', 'Zoom in'));
	const [low, high] = await span('memory');

	ok('a button zooms in on it', low <= 4 && high >= 4 && high - low <= 5, low, high);
	await says('and it stays picked', READOUT, 'At 4.00 s');
	await page.tap(labelled('memory', 'Later'));
	await says('another moves on', READOUT, 'in view, 10.0 s');
	await page.tap(labelled('pauses', 'Earlier'));
	is('and back, from either chart', await span('memory'), [low, high]);
	await page.tap(labelled('pauses', 'Zoom out'));
	const [from, to] = await span('pauses');

	ok('or zooms out', to - from > high - low, from, to);
	await page.tap('#memory button', 'Reset zoom');
	is('or resets', await span('memory'), whole);

	const [x, y] = await placeOf(10), top = await page.run(() => scrollY);

	for (const [type, by] of [['touchStart', 0], ['touchMove', 40], ['touchMove', 80], ['touchEnd']])
		await page.send('Input.dispatchTouchEvent',
			{ type, touchPoints: by === undefined ? [] : [{ x, y: y - by }] });
	await page.until(from => scrollY > from, top);
	is('a finger scrolls past a chart, and does not zoom it', await span('memory'), whole);
}

async function touchMatches() {
	await page.type(SEARCH, 'visit');
	await page.tap(labelled('stacks', 'Previous match'));
	await says('a finger steps through matches', '#stacks .position', '3 of 3');
}

async function sorting() {
	const sorted = () => page.run(() => [...document.querySelectorAll('#pages [aria-sort]')]
		.map(e => `${e.textContent} ${e.ariaSort}`));

	await page.click('#pages .sort', 'Live');
	is('types sort by a number, the most first', await column('Types', 1), ['Node', 'Entry']);
	is('and the heading says so', await sorted(), ['Live descending']);
	await page.type(FILTER, 'e');
	is('a filter keeps the order', await column('Types', 1), ['Node', 'Entry']);
	await page.click('#pages .sort', 'Live');
	is('a second click reverses it', await column('Types', 1), ['Entry', 'Node']);
	await page.click('#stacks .sort', 'Objects');
	await page.click('#stacks .sort', 'Objects');
	is('other tables sort too', await column('Top stacks', 6), ['1', '3', '12,288']);
}

async function sortingAll() {
	await page.click('#pages .sort', 'Type');
	is('names sort with their numbers', (await column('Types', 1)).slice(8, 11),
		['level_9', 'level_10', 'level_11']);
	await page.click('#pages .sort', 'Type');
	is('rows that were not shown sort too', (await column('Types', 1))[0], 'level_999');
}

async function mapMatches() {
	const address = n => `0x${(0x7f0000000000 + n * 16384).toString(16)}`;
	const scrolled = () => page.run(() => {
		const { scrollTop, scrollHeight } = document.querySelector('.map');

		return Math.round(scrollTop / scrollHeight);
	});

	await page.press('.map', '+', '+', '+', 'End', 'ArrowLeft');
	await page.type(FILTER, ' level_500 ');
	await says('a filter ignores spaces around it', '#pages .found', '200 pages');
	is('the map scrolls to the first match', await scrolled(), 0);
	await says('and describes it', '#pages .detail', address(499));
	await says('the filtered type comes first', '#pages .detail', '38 × level_500, 60 × level_501');
	await page.press(FILTER, 'Enter');
	await says('Enter goes to the next', '#pages .detail', address(999));
	await page.click(labelled('pages', 'Previous match'));
	await page.click(labelled('pages', 'Previous match'));
	await says('a button goes back, and round', '#pages .position', '200 of 200');
	is('the map follows', await scrolled(), 1);
	await page.click('#pages .choice span', 'By occupancy');
	await says('another order keeps the page', '#pages .detail', address(99999));
	await page.type(FILTER, 'no such type');
	await says('no match leaves no page described', '#pages .detail', 'Point at a page');
}

async function searching() {
	for (const text of ['remember ', '  REMEMBER', 'remember app.c:12', 'remember (app.c:12)']) {
		await page.type(SEARCH, text);
		is(`a search for "${text}"`, await page.text('.flame .match'), 'remember');
	}
	for (const text of ['app.c:10', 'src/app.c:10 ']) {
		await page.type(SEARCH, text);
		is(`a search for "${text}"`, await page.text('.flame .match'), 'main');
	}
	await page.type(SEARCH, 'app.c:1');
	await says('a line that is not known is not passed off', '#stacks .found', 'this is the whole file');
	for (const text of ['other.c:10', 'src']) {
		await page.type(SEARCH, text);
		await says(`none for "${text}"`, '#stacks .found', 'No frame matches');
	}
	await page.type(SEARCH, ' ');
	is('a space alone is no search', await page.texts('.searching, .match'), []);
}

async function keptZoom() {
	await page.click(FRAMES, 'remember');
	await show('Allocated');
	is('another view keeps the zoom', await framesInSight(), 'Entry all main remember serve');
	await show('At the peak');
	await says('or the nearest caller that it has', '#stacks .detail', 'main app.c 30.0 MiB');
	await show('Live');
	is('and the zoom comes back', await framesInSight(), 'Entry all main remember serve');
	await page.press('.flame', 'Escape');
	await page.click(FRAMES, 'Node');
	await page.click('[name=fold]');
	is('folding keeps it', await framesInSight(), 'Node all main serve visit');
	await page.click(FRAMES, 'Node');
	await page.click('[name=fold]');
	await says('and so does unfolding', '#stacks .detail', 'type Node 3.00 MiB');
}

async function opening() {
	const cover = await flameCover();

	ok('a deep graph opens on its frames', cover > 0.4, cover);
}

async function thinTower() {
	await page.type(SEARCH, 'thin');
	await page.press(SEARCH, 'Enter');
	is('its thin stack is within reach', (await page.texts('.flame .match')).length, 1);
	await page.press('.flame', 'Enter');
	await show('Allocated');
	await says('and stays in sight in another view', '.flame .selected', 'thin');
	await opening();
}

async function meanings() {
	await page.run(() => document.querySelectorAll('details').forEach(e => e.open = true));
	is('gauges of memory are sizes, and others are numbers', await column('Gauges', 2),
		['2.00 KiB', '2.00 KiB', '2.00 KiB', '2.00 KiB', '2,048', '80.0 MiB']);
	is('each says what it measures', new Set(await column('Gauges', 4)).size, 6);
	await says("or that the unit is the host's", rows('Gauges'), "2,048 A number in the host's own unit");
	await says('the heap after a collection', '#pauses details', 'Heap reserved after');
	await says('the sampled peak', rows('All figures'), 'It comes from allocation samples');
	await show('At the peak');
	await says('and its view', '#stacks .hint', "Bytes live at the heap profile's peak");
}

async function pickLabel(name) {
	await page.run((s, text) => {
		const select = document.querySelector(s);

		select.selectedIndex = [...select.options].findIndex(one => one.text.startsWith(text));
		select.dispatchEvent(new Event('change', { bubbles: true }));
	}, labelled('stacks', 'Label'), name);
	await page.settle();
}

async function labels() {
	is('a table has every label', [await column('Labels', 1), await column('Labels', 5)],
		[['19.0 MiB', '8.00 MiB', '2.00 MiB', '1.00 MiB'], ['19', '8', '2', '1']]);
	is('stacks merge them', await column('Top stacks', 1), ['25.0 MiB', '4.00 MiB', '1.00 MiB']);
	await page.press(labelled('stacks', 'Label'), 'End');
	is("the filter keeps one label's stacks", await column('Top stacks', 1), ['15.0 MiB', '4.00 MiB']);
	await says('and says so', '#stacks .hint', 'Only the label bob, which has 63% of 30.0 MiB');
	await pickLabel('ann');
	is('in the flame graph too', await framesInSight(), 'Blob all main parse');
	await show('Allocated');
	is('it outlasts the view', await column('Top stacks', 1), ['8.00 MiB']);
	await pickLabel('</script>');
	await says('a label is only text', '#stacks .hint', '<img src=x onerror=alert(1)>');
	await pickLabel('All');
	is('all come back', (await column('Top stacks', 1)).length, 3);
}

async function labelsOverTime() {
	await drag(1.5, 5.5);
	const changes = await column('Changes', 1);

	await pickLabel('bob');
	is("a stretch's growth is its label's", [await column('Changes', 1), changes.length], [changes, 1]);
	await pickLabel('ann');
	await says("and no other's", '#stacks', 'No stack changed');
}

async function oneLabel() {
	is('without labels there is no filter', await page.texts(labelled('stacks', 'Label')), []);
}

try {
	await back('known');
	await back('hostile');
	await back('tenants');
	await using('known', backInSafari, oneLabel);
	await using('tenants', backInSafari);
	await using('tenants', labels, labelsOverTime);
	await using('known', zoomedAxes);
	await using('known', zoomKeys, sorting, searching, keptZoom);
	await using('large', sortingAll, mapMatches);
	await using('tower', opening, thinTower, meanings);
	await using('taper', opening,
		() => says('and not zoomed in on its thin end', '#stacks button:disabled', 'Reset zoom'));
	await page.phone();
	await using('known', touchMatches, touch);
	await using('tower', opening);
	plan();
} finally {
	await page.close();
}
