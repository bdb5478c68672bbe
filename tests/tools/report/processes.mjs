// SPDX-License-Identifier: MIT
// Looks for the hungry process of processes.sh. In family.c, a parent holds 64 MiB, and
// four children 8 MiB each, or in one of them 48.
import { framesInSight, heaptally, is, mib, ok, page, plan, rows, sameFindings, says, using }
	from './checks.mjs';

const HUNGRY = `family (${process.argv[2]})`;
const column = (table, n) => page.texts(`${rows(table)} td:nth-child(${n})`);
const sizes = async (table, n) => (await column(table, n)).map(text => Math.round(mib(text)));
const holders = async () => (await framesInSight()).match(/hungry_query|load_config|serve_client/g);
const total = async () => Math.round(mib(await page.text('h3')));
const scrolled = () => page.run(() => Math.round(scrollY));
const isAtTop = id => page.run(s => {
	const { top } = document.querySelector(s).getBoundingClientRect();

	return top >= 0 && top < 200;
}, `section[id$="${id}"]`);

async function table() {
	await sameFindings('hungry');
	is('the processes, by their own peaks', await sizes('Processes', 2), [64, 48, 8, 8, 8]);
	is('each with its function', (await column('Processes', 3)).map(text => text.split(' ')[0]),
		['load_config', 'hungry_query', 'serve_client', 'serve_client', 'serve_client']);
	ok('which is sure of it', !(await column('Processes', 3))[1].includes('few samples'));
	is('the hungry one is named', (await page.texts(`${rows('Processes')} td:first-child a`))[1], HUNGRY);
	is('a child says what it inherited', Math.round(mib((await column('Processes', 5))[1])), 64);
	await page.click('#processes .sort', 'Began');
	is('the table sorts', await sizes('Processes', 2), [8, 48, 8, 8, 64]);
}

async function chart() {
	is('the chart counts the parent\'s heap once',
		Math.round(mib(await page.text('#memory .readout'))), 136);
	is('and stacks the processes, the oldest first',
		(await page.texts('.legend b')).map(text => Math.round(mib(text))), [64, 8, 8, 48, 8]);
	await page.press('#memory .chart', 'ArrowLeft', 'ArrowRight');
	await says('a picked point has its holders', '.picked', 'load_config held the most');
	is('of all that ran then', await holders(), ['hungry_query', 'load_config', 'serve_client']);
	await page.press('#memory .chart', 'Escape');
}

async function stacks() {
	const printed = heaptally('profile', 'hungry').split('\n').filter(line => /^ *[\d.]+ MiB +\d\d%/.test(line));

	is('the holders are added up', await sizes('Top stacks', 1).then(all => all.slice(0, 3)), [64, 48, 24]);
	is('with the intervals of profile', (await column('Top stacks', 4)).slice(0, 3),
		printed.map(line => /([\d.]+ MiB) - ([\d.]+ MiB)/.exec(line).slice(1).join(' to ')));
	is('and divided by process', await sizes('By process', 1), [64, 48, 8, 8, 8]);
	await page.click('#processes a', 'hungry_query');
	is('a function in the table narrows the graph to its process',
		[await holders(), await total(), await page.text('select :checked')], [['hungry_query'], 48, HUNGRY]);
	await says('and says so', '#stacks .hint', `Only the process ${HUNGRY}`);
}

async function ownReport() {
	await page.box('#findings');
	await page.box('#processes table');
	const from = await scrolled();

	await page.click('#processes a', HUNGRY);
	await says('a name opens its own report', 'section .hint', `Process ${process.argv[2]} `);
	ok('at its top', await isAtTop('findings'));
	await sameFindings(`hungry/a.${process.argv[2]}.htr`);
	await page.click('nav a', 'Memory');
	ok('its sections have links', await isAtTop('memory'));
	await says('within it', 'h2', 'Memory by purpose');
	await page.travel(-2);
	is('Back returns to the table as it was left',
		[await sizes('Processes', 2), await scrolled(), await holders()],
		[[8, 48, 8, 8, 64], from, ['hungry_query']]);
	await page.resize(800, 900);
	await page.travel(1);
	is('Forward fits a chart to a window that has changed', await page.run(() =>
		document.querySelector('.chart canvas').clientWidth - document.querySelector('.chart').clientWidth), 0);
	await page.resize(1200, 900);
	await page.click('nav .up');
	ok('a link leads back too', await isAtTop('processes'));
	await page.click('.findings [data-kind="holder"] dt a');
	await says('a finding leads to the evidence in its process', 'h2', 'Overhead and losses');
}

async function bookmark() {
	const address = await page.run(() => location.href);

	await page.open('orphans.html');
	is('without the parent, what it left counts once',
		[Math.round(mib((await page.texts('.legend b')).at(-1))), await total()], [64, 136]);
	await page.send('Page.navigate', { url: address });
	await page.until(() => document.querySelector('nav .up'));
	ok('an address opens on its process', true);
}

async function packed() {
	await sameFindings('hungry.htp');
	await page.click('#processes a', HUNGRY);
	await sameFindings(`hungry.htp:${process.argv[2]}`);
}

async function sparse() {
	ok('a holder that rests on few samples says so',
		(await column('Processes', 3)).some(text => /serve_client .* from few samples/.test(text)));
}

async function crowd() {
	const name = '<img/src=x></script>';

	await says('a name stays text in the heading', 'h1', name);
	await page.click('#processes .more');
	is('all are in the table, and twenty have reports', [(await column('Processes', 1)).length,
		(await page.texts(`${rows('Processes')} td:first-child a`)).length], [24, 20]);
	await says('the page says how to get the others', '#processes .absent', '4 of them have no report');
	await says('and names their recordings', '#processes table', '\'crowd/<b>24.htr\'');
	await says('the chart has the rest as one', '.legend', '17 others');
	const [last] = /\(\d+\)/.exec((await column('Processes', 1)).at(-1));

	await page.type('#processes input', last);
	is('a search finds one', await page.text('#processes output'), '1 of 24');
	is('no name became markup', await page.texts('img, main b:not(.legend b)'), []);
	await page.phone();
	await page.settle();
	is('it fits a phone', await page.run(() => document.documentElement.scrollWidth), 390);
	await page.type('#processes input', name);
	await page.tap('#processes a');
	is('as do the links of a process\'s report', await page.run(() =>
		[!!document.querySelector('nav .up'), document.querySelector('nav').scrollWidth]), [true, 390]);
}

try {
	await using('hungry', table, chart, stacks, ownReport);
	await bookmark();
	await using('packed', packed);
	await using('sparse', sparse);
	await using('crowd', crowd);
} finally {
	await page.close();
}
plan();
