// SPDX-License-Identifier: MIT
// The account's section, for a program that has made 20 mappings of 2 MiB.
import { is, page, plan, sameFindings, says, using } from './checks.mjs';

const PARTS = '[aria-label="Parts of RSS"] tbody';

async function mapped() {
	await sameFindings('mapped.htr');
	is('the finding leads to the account',
		await page.run(() => document.querySelector('[data-kind=resident] a').hash), '#account');
	is('which has each part', await page.texts(`${PARTS} td:first-child`),
		['live', 'pinned waste', 'free but kept', 'mappings', 'stacks', 'files', 'ours', 'unexplained']);
	await says('with its size', `${PARTS} tr:nth-child(4)`, '40.0 MiB');
	await says('and who made the mappings', '[aria-label=Mappings] tbody tr', 'plain');
}

async function bare() {
	is('with no account there is no section, and no link',
		await page.run(() => document.querySelectorAll('#account, [href="#account"]').length), 0);
}

try {
	await using('mapped', mapped);
	await using('bare', bare);
	plan();
} finally {
	await page.close();
}
