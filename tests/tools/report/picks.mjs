// SPDX-License-Identifier: MIT
// Picks moments and stretches on the charts of picks.sh. spikes.c and host.c have the truths.
import { FRAMES, framesInSight, heaptally, is, mib, ok, page, plan, rows, sameFindings, says, using }
	from './checks.mjs';

const CHART = '#memory .chart', CHOSEN = '#stacks .choice :checked + span';
const show = view => page.click('#stacks .choice span', view);
const range = async () => /within (.*?) to (.*?) ·/.exec(await page.text('#stacks .detail')).slice(1);
const firstRow = async label => (await page.texts(rows(label)))[0];

/** A loaded machine stretches the run, so its times are read from the counters. */
function landmarks() {
	return page.run(() => {
		const { rows: all, points } = JSON.parse(document.getElementById('data').textContent);
		const holding = name => points.filter(point =>
			point.live[all.findIndex(row => row.name === name)] >= 40 * 2 ** 20).map(point => point.ns);
		const [batch, exported] = [holding('1M-2M'), holding('2M-4M')], end = points.at(-1).ns;
		const middle = (from, to) => (from + to) / 2 / end;

		return { batch: middle(batch[0], batch.at(-1)), exported: middle(exported[0], exported.at(-1)),
			between: middle(batch.at(-1), exported[0]), after: middle(exported.at(-1), end) };
	});
}

/** Where a share of the chart's range is on the screen. The axes take the margins. */
async function placeOf(share) {
	const { x, y, width, height } = await page.box(CHART);

	await page.settle();
	return [x + 62 + (width - 74) * share, y + height / 2];
}

async function drag(from, to) {
	const [start, end] = [await placeOf(from), await placeOf(to)];

	await page.mouse('Pressed', ...start);
	if (from !== to)
		await page.mouse('Moved', ...end);
	await page.mouse('Released', ...end);
	await page.mouse('Moved', 1, 1);
	await page.settle();
}

const pick = share => drag(share, share);

function inSight(selector) {
	return page.run(s => {
		const { top, bottom } = document.querySelector(s).getBoundingClientRect();

		return top >= 0 && bottom <= innerHeight;
	}, selector);
}

/** Counters hold usable sizes, which are under 1% more here. */
async function agrees(name, counted) {
	const drawn = mib(await page.text('#stacks .detail'));

	ok(name, Math.abs(drawn - counted) <= counted / 100, drawn, counted);
}

async function totals() {
	const last = await page.texts(`${rows('Purposes')}:not(:last-child) td:nth-child(2)`);

	await sameFindings('spikes.htr');
	await show('Live');
	await agrees('the live graph adds up to the counters', last.reduce((sum, text) => sum + mib(text), 0));
	await says('and says so', '#stacks .hint', 'Scaled to the exact counters');
	const [, ceiling] = await range();

	await page.click(FRAMES, 'main');
	ok("no frame's interval passes the heap's", mib((await range())[1]) <= mib(ceiling), await range(), ceiling);
	await page.click(FRAMES, 'cache_put');
	await says("a holder's frame has its interval", `${rows('Top stacks')}:first-child`, (await range()).join(' to '));
	await page.type('#stacks [type=search]', 'not sampled');
	await page.press('#stacks [type=search]', 'Enter');
	await says('a frame that is no code is explained', '#stacks .detail', 'no sample fell in');
}

/** All 165 MiB come from main(), though some functions under it have no sample. */
async function sparse() {
	await show('Allocated');
	await page.click(FRAMES, 'main');
	ok("a caller's interval allows for bytes with no sample", mib((await range())[1]) >= 164, await range());
}

async function moments() {
	const { batch, exported, between } = await landmarks();

	await show('Allocated');
	for (const [share, name, size] of [[batch, 'load_batch', '64.0'], [exported, 'export_rows', '40.0']]) {
		await pick(share);
		await says(`a picked spike names ${name} by the chart`, '.picks', `${name} held the most: ${size} MiB`);
		ok('and first in the table', (await firstRow('Top stacks')).startsWith(`${size} MiB ${name} spikes.c:`));
		is('the graph has no other spike', (await framesInSight()).match(/load_batch|export_rows/g), [name]);
	}
	await pick(between);
	await says('between them the cache leads', '.picks', 'cache_put held the most');
	await page.press(CHART, 'End');
	await agrees('keys pick too, and the last point is the present', mib(await page.text('#memory .readout')));
	await page.press(CHART, 'Escape');
	is('letting go returns to the view before', await page.text(CHOSEN), 'Allocated');
	await page.press(CHART, 'ArrowLeft', 'ArrowRight');
	await agrees("the peak's point has the peak's heap", mib(await page.text('#memory .peak')));
}

async function stretch() {
	const { batch, between, after } = await landmarks();

	await drag(between, after);
	await says('a stretch across a spike names the leak', '.picks', 'leak_token grew the most');
	ok('the table too', /^\+[\d.]+ MiB leak_token/.test(await firstRow('Changes')), await firstRow('Changes'));
	is('and the graph has only that', (await framesInSight()).match(/\b(leak|load|export|cache)_\w+/g), ['leak_token']);
	await page.press(CHART, 'Escape');
	await drag(batch, after);
	await says('a fall is told', '#stacks .hint', 'others fell by 64.');
	await says('and listed', rows('Changes'), '−64.0 MiB load_batch');
	await says('but is no growth', '.picks', 'leak_token grew the most');
}

/** Compares with the command, on a run whose samples are always the same. */
async function noise() {
	await drag(1.5 / 11, 9.5 / 11);
	const table = await page.texts(rows('Changes'));
	const diff = heaptally('diff', '--from=1.5s', '--to=9.5s', 'tides.htr').replace(/ +/g, ' ');

	is('changes come surest first, and noise is marked', table.map(row =>
		/(within noise )?(swell|ebb|drip)/.exec(row)[0]), ['swell', 'ebb', 'within noise drip']);
	for (const row of table) {
		const [, change, name, margin, sizes] = /^(\S+ \S+).* (swell|ebb|drip) .* (?:exact|±(\S+ \S+)) (\S+ \S+ \S+ \S+)$/.exec(row);

		ok(`${name} changed as diff says`,
			diff.includes(`${sizes} ${change.replace('−', '-')} ${margin ?? '0 B'} ${name}`), row, diff);
	}
	await page.type('#stacks [type=search]', 'drip');
	await page.press('#stacks [type=search]', 'Enter');
	await says('a frame says that it is noise', '#stacks .detail', 'within noise');
	is('and is striped', (await page.texts('.flame .unsure.match')).length, 1);
}

async function back() {
	const state = () => page.texts(`${CHOSEN}, .picks, #memory .readout, #stacks h3, #stacks tbody`);

	await page.open('spikes.html');
	const first = await state();

	await pick((await landmarks()).batch);
	const picked = await state();

	await page.click('.picks a');
	await page.run(() => history.back());
	await page.until(() => !location.hash);
	await page.settle();
	is('Back from the graph keeps the pick', await state(), picked);
	await page.open('elsewhere.html');
	await page.back();
	ok('after Back from another page, chart and graph agree',
		[first, picked].map(String).includes(`${await state()}`), await state());
}

async function touch() {
	await page.run(() => document.getElementById('memory').scrollIntoView());
	await page.tapAt(...await placeOf((await landmarks()).exported));
	await says('a tap picks a spike', '.picks', 'export_rows held the most');
	is('which is told in sight, far from the graph', [await inSight('.picks'), await inSight('.flame')], [true, false]);
	await page.tap('#memory [aria-label="Zoom in"]');
	ok('a button picks a stretch', (await page.text(CHOSEN)).startsWith('Growth'));
	await page.tap('.picks [data-mode=moment]');
	ok('a link leads to the graph', await inSight('.flame'));
	await says('of the moment', FRAMES, 'export_rows');
	ok('nothing sticks out', await page.run(() =>
		document.documentElement.scrollWidth <= document.documentElement.clientWidth));
	await page.tap('#stacks [href="#memory"]');
	ok('and another leads back', await inSight(CHART));
	await page.tap('#stacks .choice span', 'Live');
	await says('Live is still there', `${rows('Top stacks')}:first-child`, 'cache_put');
}

async function old() {
	await sameFindings('old.htr');
	await says('a peak between snapshots is marked', '#memory .peak', '4.02 MiB or more, between 9.0');
	await page.press(CHART, 'Home', 'ArrowRight');
	await says('version 1 has no moments', '.picks', 'kept no stacks over time');
	is('and offers none', await page.texts('#stacks .choice span'), ['Live', 'At the peak', 'Allocated']);
	await page.press(CHART, 'End');
	await says('but its last point has holders', '.picks', 'grow held the most: 250 B');
}

try {
	await using('spikes', totals);
	await using('spikes', moments, stretch);
	await using('raw', () => says('--raw leaves estimates plain', '#stacks .hint', 'Plain estimates'));
	await using('sparse', sparse);
	await using('tides', noise);
	await using('old', old);
	await back();
	await page.phone();
	await using('spikes', touch);
	plan();
} finally {
	await page.close();
}
