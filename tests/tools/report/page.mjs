// SPDX-License-Identifier: MIT
// Uses the reports of page.sh as a reader would. host.c has the truths.
import { readFileSync, writeFileSync } from 'node:fs';
import { FRAMES, framesInSight, is, ok, page, plan, rows, sameFindings, says, using }
	from './checks.mjs';

const HOSTILE = '</script><img src=x onerror=alert(1)><!--&amp;"\'';
const finding = kind => `[data-kind=${kind}] dd`;

/** Which of some theme colours a canvas has at each point, given in its pixels. */
function colorsAt(selector, names, points) {
	return page.run((s, colors, places) => places.map(([x, y]) => {
		const [r, g, b] = document.querySelector(s).getContext('2d').getImageData(x, y, 1, 1).data;
		const hex = `#${(1 << 24 | r << 16 | g << 8 | b).toString(16).slice(1)}`;

		return colors.find(name =>
			getComputedStyle(document.body).getPropertyValue(`--${name}`) === hex) ?? 'none';
	}), selector, names, points);
}

/** Where a time and a size are on the memory chart, by its own axis labels. */
function chartPoint(seconds, mib) {
	return page.run((t, size) => {
		const chart = document.querySelector('#memory canvas').getBoundingClientRect();
		const middle = (axis, text) => {
			const box = [...document.querySelectorAll(`#memory .dygraph-axis-label-${axis}`)]
				.find(e => e.textContent === text).getBoundingClientRect();

			return axis === 'x' ? box.x + box.width / 2 - chart.x : box.y + box.height / 2 - chart.y;
		};
		const x = middle('x', '4\u00a0s'), y = middle('y', '20\u00a0MiB');

		return [x + (middle('x', '8\u00a0s') - x) * (t - 4) / 4,
			y + (middle('y', '40\u00a0MiB') - y) * (size - 20) / 20].map(Math.round);
	}, seconds, mib);
}

async function findings() {
	await sameFindings('known.htr');
	is('a holder and its size stand out', await page.texts(`${finding('pins')} > *`), ['Entry', '640 KiB']);
	await says('so does a command', `${finding('growth')} code`, 'heaptally diff --from');
	is('each kind leads to its section', await page.run(() => ['peak', 'pins', 'pauses'].map(kind =>
		document.querySelector(`[data-kind=${kind}] a`).hash)), ['#memory', '#pages', '#pauses']);
	await says('no losses', '#overhead', 'Nothing was lost');
	await says("dygraphs' licence", 'footer pre', 'Permission is hereby granted');
}

async function memory() {
	const points = [];

	for (const [seconds, mib] of [[12, 6], [12, 30], [12, 58], [13, 30], [19, 15]])
		points.push(await chartPoint(seconds, mib));
	const painted = () => colorsAt('#memory canvas', ['series-0', 'series-1'], points);

	is('purposes are stacked where the axes say', await painted(),
		['series-0', 'series-0', 'none', 'none', 'series-1']);
	const [x, y] = await chartPoint(12, 52);

	is('the peak is marked', await colorsAt('#memory canvas', ['text'], [[x, y - 8], [x + 20, y - 8]]),
		['text', 'none']);
	await says('and named', '#memory .peak', '52.0 MiB at 12.0 s');
	await page.theme('dark');
	is('and painted again in the dark', (await painted())[4], 'series-1');
	await page.theme('light');
	is('collections are marked', await colorsAt('#memory canvas', ['muted'],
		(await Promise.all([18, 17].map(t => chartPoint(t, 0)))).flatMap(([x]) =>
			[-1, 0, 1].map(by => [x + by, 3]))).then(found =>
		[found.slice(0, 3).includes('muted'), found.slice(3).includes('muted')]), [true, false]);
	is('the table of purposes', await page.texts(rows('Purposes')), [
		'nursery 8.00 MiB 40.0 MiB 112 MiB 20', 'cache 20.0 MiB 20.0 MiB 20.0 MiB 20',
		'mapped 64.0 MiB 64.0 MiB 64.0 MiB 1']);
	// The first point is at time 0, where the samples are.
	await page.press('#memory .chart', 'Home', 'ArrowRight', 'ArrowRight', 'ArrowRight');
	await says('arrows move the cursor', '#memory .readout', 'At 2.00 s: 10.0 MiB in use');
	is('and the legend follows', await page.texts('#memory .legend button'),
		['nursery 8.00 MiB', 'cache 2.00 MiB', 'mapped 64.0 MiB', 'RSS 62.0 MiB']);
	await page.click('#memory .legend button');
	is('a purpose can be hidden', (await painted()).slice(0, 2), ['series-1', 'none']);
	const toggle = async (...keys) => {
		for (const key of keys)
			await page.click(`#memory .legend button:nth-of-type(${key})`);
	};

	await toggle(2, 3, 4);
	is('and so can all', await painted(), points.map(() => 'none'));
	await page.press('#memory .chart', 'Home', 'ArrowRight', 'ArrowRight');
	await says('the cursor still moves', '#memory .readout', 'At 1.00 s');
	await toggle(2, 3, 4);
	is('they come back', (await painted()).slice(0, 2), ['series-1', 'none']);
}

async function zooming() {
	const ticks = id => page.texts(`#${id} .dygraph-axis-label-x`);
	const whole = await ticks('memory');
	const [[from], [to]] = [await chartPoint(7.9, 0), await chartPoint(12.1, 0)];
	const { x, y } = await page.box('#memory canvas');

	await page.mouse('Pressed', x + from, y + 100);
	await page.mouse('Moved', x + to, y + 100);
	await page.mouse('Released', x + to, y + 100);
	const zoomed = await ticks('memory');

	is('dragging zooms', [zoomed[0], zoomed.at(-1)], ['8.0 s', '12.0 s']);
	is('the pauses too', await ticks('pauses'), zoomed);
	await page.press('#pauses .chart', 'Escape');
	is('Escape undoes it', await ticks('memory'), whole);
	await page.press('#pauses .chart', 'End');
	await says('a pause', '#pauses .readout', 'Collection 9, at 18.0 s: 19.0 ms, reclaimed 1.00 MiB cache');
	await says('percentiles', '#pauses .tiles', 'Median 11.0 ms 99th percentile 19.0 ms');
}

async function flame() {
	const share = async name => Math.round(16 * (await page.box(FRAMES, name)).width /
		(await page.box(FRAMES, 'all')).width);

	await page.click('#stacks .choice span', 'Live');
	is('live frames', await framesInSight(),
		'Blob Entry Node all load main remember serve visit visit visit');
	is('are as wide as their bytes', [await share('serve'), await share('remember')], [15, 12]);
	await page.click(FRAMES, 'remember');
	is('a click zooms', await framesInSight(), 'Entry all main remember serve');
	await says('and describes', '#stacks .detail', '12.0 MiB, exact · 75% of all · 12,288 objects');
	await page.press('.flame', 'ArrowRight', 'Enter');
	is('so do keys', await framesInSight(), 'Node all main serve visit visit visit');
	await page.press('.flame', 'Escape');
	await page.type('#stacks [type=search]', 'VIS');
	await says('a search counts recursion once', '#stacks .found', '3 frames: 3.00 MiB, 19% of all');
	is('and marks frames', await page.text('.flame .match'), 'visit | visit | visit');
	await page.click('[name=fold]');
	is('recursion folds', await page.text('.flame .match'), 'visit');
	await page.type('#stacks [type=search]', '(.*');
	await says('a search is plain text', '#stacks .found', 'No frame matches');
	await page.click('#stacks .choice span', 'At the peak');
	is('the peak', await framesInSight(), 'Token all main parse');
	await says('has its own holders', rows('Top stacks'), '30.0 MiB parse app.c:11 main app.c:10 Token');
	await page.click('#stacks .choice span', 'Allocated');
	await says('all that was allocated', '#stacks .detail', '76.0 MiB');
}

async function map() {
	const colors = ['full-0', 'full-2', 'full-4', 'empty', 'wash'];
	const columns = Math.floor((await page.box('.map canvas')).width / 16);
	const painted = () => colorsAt('.map canvas', colors, [0, 40, 50, 80].map(i =>
		[i % columns * 16 + 8, Math.floor(i / columns) * 16 + 8]));

	is('pages are coloured by occupancy', await painted(), ['full-0', 'full-4', 'full-2', 'empty']);
	is('the table of types', await page.texts(rows('Types')),
		['Entry 40 638 KiB 70 22% 123 KiB 1,960', 'Node 10 0 B 40 63% 280 KiB 4,480']);
	await page.click('#pages .link', 'Node');
	is('a type picks its pages', await painted(), ['wash', 'full-4', 'full-2', 'wash']);
	await page.type('#pages [type=search]', 'ent');
	await says('so does the filter', '#pages .found', '70 pages of 1.09 MiB in all, 22% full');
	await page.click('[name=pinned]');
	is('or only the pinned ones', await painted(), ['full-0', 'wash', 'wash', 'wash']);
	await page.press('.map', 'Home', 'ArrowRight');
	await says('keys read a page', '#pages .detail',
		'0x7f0000004000 · 16.0 KiB · 0.4% full · 1 object of 64 B 1 × Entry');
	await page.click('#pages .choice span', 'By occupancy');
	await page.press('.map', 'End');
	await says('sorted, the fullest is last', '#pages .detail', '256 × Node');
}

async function narrow() {
	await page.resize(360, 700);
	await page.run(() => document.querySelectorAll('details').forEach(e => e.open = true));
	ok('nothing sticks out at 360 pixels', await page.run(() =>
		document.documentElement.scrollWidth <= document.documentElement.clientWidth));
	await page.resize(1200, 900);
}

async function sampled() {
	await page.click('#stacks .choice span', 'Live');
	const row = (await page.texts(rows('Top stacks'))).find(text => text.includes('remember'));
	const [range, low, high] = row.match(/([\d.]+) MiB to ([\d.]+) MiB/);

	ok('the bounds hold the truth', low < 12 && high > 12 && high - low < 10, row);
	await page.click(FRAMES, 'remember');
	await says("a frame that is one holder has its bounds", '#stacks .detail', range);
	await says('collections that were not kept', '#pauses .caution', 'of the 9 collections');
	await says('are a loss', rows('Losses'), 'events-missing');
}

async function nested() {
	is('each kind has its own totals', await page.texts(rows('Kinds of collection')),
		['step 1 20.0 ms 20.0 ms 0 B', '<b>full 1 10.0 ms 10.0 ms 1.00 MiB']);
	await says('a nested collection is no pause of its own', '#pauses .tiles', 'Median 30.0 ms');
	await page.click('#memory .choice span', 'arena');
	await says('a nested space says where it lives', '#memory', 'This space lives in malloc/chunks,');
}

async function hostile() {
	for (const selector of [finding('growth'), finding('pins'), FRAMES,
		'#memory .legend', '#memory .choice', rows('Gauges'), rows('The longest pauses'),
		rows('Top stacks'), rows('Types')])
		await says(`a name stays text in ${selector}`, selector, HOSTILE.slice(0, 31));
	await sameFindings('hostile.htr');
	await says('bad bytes and overrides are spelled out', FRAMES, 'bad\\377\\u000a\\u202e');
	is('the title', await page.run(() => document.title), '<img src=x> · heaptally');
	await page.press('#memory .chart', 'End');
	await says('and in what is picked', '.picks', HOSTILE);
	await page.press('.map', 'End');
	is('no name became an element', await page.texts('img'), []);
}

async function large() {
	await says('100,000 pages', '#pages .tiles', '100,000');
	await says('a tall graph opens past its trunk', FRAMES, 'level_3000');
	await page.press('.flame', 'Home');
	await says('Home goes to the root', FRAMES, 'all | level_1 |');
	await page.type('#stacks [type=search]', 'level_3000');
	await page.press('#stacks [type=search]', 'Enter');
	const [box, match] = [await page.box('.flame'), await page.run(() =>
		document.querySelector('.flame .match').getBoundingClientRect().toJSON())];

	ok('a search brings frame 3,000 into sight', match.top >= box.top && match.bottom <= box.bottom);
	await says('with its bytes', '#stacks .detail', 'level_3000 app.c 64.0 MiB');
	ok('the document stays small', (await page.texts('main *')).length < 2000);
	await page.press('.map', '+', '+', 'End');
	await says('the last page, zoomed in', '#pages .detail', (0x7f0000000000 + 99999 * 16384).toString(16));
	await page.click('#pages .more');
	is('more types on request', (await page.texts(rows('Types'))).length, 60);
}

async function twins() {
	await page.click('#stacks .more');
	const stacks = await page.texts(`${rows('Top stacks')} td:nth-child(2)`);

	is('no two holders look the same', [stacks.length, new Set(stacks).size], [24, 24]);
	await says('a folder tells files apart, and a holder lists its types', rows('Top stacks'),
		'3.00 MiB make lib/app.c:11 main lib/app.c:10 Blob Node');
	await page.type('#stacks [type=search]', 'app.c:119');
	is("a search knows the smallest holder's lines", await page.text('.flame .match'), 'main');
	await page.type('#stacks [type=search]', 'make lib/app.c:11');
	await says('and takes a frame as the table has it', '#stacks .found', '1 frame: 3.00 MiB');
}

async function thinned() {
	await sameFindings('lengthy.htr');
	await says('thinning keeps the fullest', '#memory .readout', '4.32 s: 105 MiB');
}

async function bare() {
	for (const [id, advice] of [['memory', 'htally_count_alloc()'], ['pauses', 'htally_gc_start()'],
		['stacks', 'sample-bytes=on'], ['pages', 'htally_census_enable()']])
		await says(`an empty section says how to fill it: ${id}`, `#${id} .absent`, advice);
}

async function policy() {
	writeFileSync('planted.html', readFileSync('bare.html', 'utf8')
		.replace('</main>', '</main><script>window.planted = true</script>'));
	await page.open('planted.html');
	is('the security policy runs no other script', await page.run(() => 'planted' in window), false);
}

try {
	await using('known', findings, memory, zooming, flame, map, narrow);
	await using('sampled', sampled);
	await using('hostile', hostile, narrow);
	await using('large', large);
	await using('bare', bare);
	await using('twins', twins);
	await using('nested', nested);
	await using('died', () => sameFindings('died.htr'),
		() => says('a death is an alarm', '.findings > .alarm', 'The host was killed, or crashed'));
	await using('dips',
		() => says('untimed pauses are not drawn', '#pauses .absent', 'with no length'));
	await using('lengthy', thinned);
	await using('julia',
		() => says("Julia's page profile", finding('pins'), 'Main.var"#f#1" pins 1 of the 2 pages'),
		() => says('has no history', '#memory .absent', 'record=PATH'));
	await using('misfit', () => says('a wrong page size', '#pages .caution', '--page-size=16384'));
	await using('swept', () => says('a page in doubt', '#pages .caution', 'listed 1 page as empty'));
	await policy();
	plan();
} finally {
	await page.close();
}
