// SPDX-License-Identifier: MIT
// A heap with 40 MiB of survivors and 96 MiB of garbage, beside 12 MiB from malloc.
import { framesInSight, is, ok, page, plan, rows, sameFindings, says, using } from './checks.mjs';

const STACKS = rows('Top stacks');
const rowOf = async name => (await page.texts(STACKS)).find(row => row.includes(name));
const choose = mode => page.run(value => document.querySelector(`input[value=${value}]`).click(), mode);

async function fair() {
	await sameFindings('fair.htr');
	is('it opens on what survived', await framesInSight(), 'all keep native');
	await says('and says so', '#stacks', 'survived collection 20');
	await choose('live');
	is('the live view has the garbage', await framesInSight(), 'all churn keep native');
	await says('with a warning', '#stacks', 'This includes garbage');
}

async function skewed() {
	const text = await page.run(() => document.body.innerText);

	is('the reason is there once, as text', text.split('it skips </script>').length, 2);
	ok('a biased holder has no interval', (await rowOf('keep')).includes('unknown: biased'));
	ok('malloc\'s has one', / MiB to /.test(await rowOf('native')));
	ok('no figure is NaN', !text.includes('NaN'));
}

try {
	await using('fair', fair);
	await using('skewed', skewed);
	await using('both', skewed);
	plan();
} finally {
	await page.close();
}
