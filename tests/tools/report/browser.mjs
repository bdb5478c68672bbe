// SPDX-License-Identifier: MIT
// Headless Chromium on a pipe, with no network and no package to install.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run',
	'--disable-background-networking', '--disable-component-update', '--disable-sync',
	'--disable-extensions', '--disable-dev-shm-usage', '--remote-debugging-pipe',
	'--host-resolver-rules=MAP * ~NOTFOUND', '--force-color-profile=srgb'];

export class Browser {
	/** What the page complained of, and each address that it asked for. */
	problems = [];
	requests = [];
	#calls = new Map();
	#serial = 0;
	#loaded = () => {};

	static async start() {
		const browser = new Browser();
		const { targetId } = await browser.send('Target.createTarget', { url: 'about:blank' });

		browser.session = (await browser.send('Target.attachToTarget',
			{ targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await browser.send(`${domain}.enable`);
		await browser.send('Emulation.setFocusEmulationEnabled', { enabled: true });
		await browser.resize(1200, 900);
		await browser.theme('light');
		return browser;
	}

	constructor() {
		let rest = '', errors = '';

		this.folder = mkdtempSync(join(tmpdir(), 'chromium-'));
		this.child = spawn(process.env.CHROMIUM || 'chromium', [...FLAGS,
			`--user-data-dir=${this.folder}`,
			// Chromium does not start as root without this.
			...process.getuid() === 0 ? ['--no-sandbox'] : []],
		{ stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'] });
		this.child.stderr.on('data', chunk => errors = (errors + chunk).slice(-2000));
		this.child.stdio[4].setEncoding('utf8').on('data', chunk => {
			const messages = (rest + chunk).split('\0');

			rest = messages.pop();
			messages.forEach(message => this.#receive(JSON.parse(message)));
		});
		this.ended = once(this.child, 'exit').then(() => this.#calls.forEach(
			call => call.reject(new Error(`Chromium ended: ${errors}`))));
	}

	#receive({ id, result, error, method, params }) {
		const call = this.#calls.get(id);

		this.#calls.delete(id);
		if (call && error)
			call.reject(new Error(error.message));
		else if (call)
			call.resolve(result);
		else if (method === 'Page.loadEventFired')
			this.#loaded();
		else if (method === 'Network.requestWillBeSent')
			this.requests.push(params.request.url);
		else if (method === 'Runtime.exceptionThrown')
			this.problems.push(params.exceptionDetails.exception?.description);
		else if (method === 'Runtime.consoleAPICalled')
			this.problems.push(params.args.map(a => a.description ?? a.value).join(' '));
		else if (method === 'Log.entryAdded' && params.entry.level === 'error')
			this.problems.push(params.entry.text);
	}

	send(method, params = {}, sessionId = this.session) {
		const id = ++this.#serial;

		this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
		return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
	}

	async close() {
		this.session = undefined;
		await this.send('Browser.close').catch(() => {});
		await this.ended;
		rmSync(this.folder, { recursive: true, force: true, maxRetries: 20 });
	}

	/** Runs a function in the page. Its arguments and result travel as JSON. */
	async run(fn, ...args) {
		const { result, exceptionDetails } = await this.send('Runtime.evaluate', {
			expression: `(${fn})(...${JSON.stringify(args)})`,
			awaitPromise: true, returnByValue: true });

		if (exceptionDetails)
			throw new Error(exceptionDetails.exception.description);
		return result.value;
	}

	/** Waits until what has changed is painted. */
	settle() {
		return this.run(() => new Promise(done =>
			requestAnimationFrame(() => requestAnimationFrame(done))));
	}

	/** Waits for a function to be true in the page, for up to a minute. */
	async until(fn, ...args) {
		for (const deadline = Date.now() + 60000; !await this.run(fn, ...args); await this.settle()) {
			if (Date.now() > deadline)
				throw new Error(`never true: ${fn}`);
		}
	}

	async #load(method, params) {
		const loaded = new Promise(resolve => this.#loaded = resolve);

		this.problems = [];
		this.requests = [];
		await this.send(method, params);
		await loaded;
		await this.settle();
	}

	open(path) {
		return this.#load('Page.navigate', { url: pathToFileURL(path).href });
	}

	/** The browser's Back, to another file. */
	async back() {
		const { currentIndex, entries } = await this.send('Page.getNavigationHistory');

		await this.#load('Page.navigateToHistoryEntry', { entryId: entries[currentIndex - 1].id });
	}

	/** Back or Forward within one file. */
	async travel(steps) {
		await this.run(by => new Promise(done => {
			addEventListener('hashchange', () => done(), { once: true });
			history.go(by);
		}), steps);
		await this.settle();
	}

	/** From now on, a small screen with a finger and no mouse. */
	async phone() {
		await this.send('Emulation.setDeviceMetricsOverride',
			{ width: 390, height: 800, deviceScaleFactor: 1, mobile: true });
		await this.send('Emulation.setTouchEmulationEnabled', { enabled: true });
	}

	async resize(width, height, deviceScaleFactor = 1) {
		await this.send('Emulation.setDeviceMetricsOverride',
			{ width, height, deviceScaleFactor, mobile: false });
		await this.settle();
	}

	async theme(value) {
		await this.send('Emulation.setEmulatedMedia',
			{ features: [{ name: 'prefers-color-scheme', value }] });
		await this.settle();
	}

	/** The text of each match, with all spacing as single spaces. */
	texts(selector) {
		return this.run(s => [...document.querySelectorAll(s)].map(
			e => (e.innerText || e.textContent).replace(/\s+/g, ' ').trim()), selector);
	}

	async text(selector) {
		return (await this.texts(selector)).join(' | ');
	}

	/** Scrolls to the first match, with that text if one is given. */
	box(selector, text) {
		return this.run((s, t) => {
			const element = [...document.querySelectorAll(s)].find(e => !t || e.textContent === t);

			element.scrollIntoView({ block: 'nearest' });
			return element.getBoundingClientRect().toJSON();
		}, selector, text);
	}

	async mouse(type, x, y) {
		await this.send('Input.dispatchMouseEvent', { type: `mouse${type}`, x, y,
			button: type === 'Moved' ? 'none' : 'left', clickCount: 1 });
	}

	async click(selector, text) {
		const { x, y, width, height } = await this.box(selector, text);

		await this.mouse('Pressed', x + width / 2, y + height / 2);
		await this.mouse('Released', x + width / 2, y + height / 2);
		await this.settle();
	}

	/** Both events carry one time, so that a busy machine can't make it a long press. */
	async tapAt(x, y) {
		const timestamp = Date.now() / 1000;

		await this.run(() => {
			window.tapped = false;
			addEventListener('click', () => window.tapped = true, { once: true, capture: true });
		});
		await Promise.all([['touchStart', [{ x, y }]], ['touchEnd', []]].map(([type, touchPoints]) =>
			this.send('Input.dispatchTouchEvent', { type, touchPoints, timestamp })));
		await this.until(() => window.tapped);
		await this.settle();
	}

	async tap(selector, text) {
		const { x, y, width, height } = await this.box(selector, text);

		await this.settle();
		await this.tapAt(x + width / 2, y + height / 2);
	}

	async press(selector, ...keys) {
		await this.run(s => document.querySelector(s).focus(), selector);
		for (const key of keys)
			await this.send('Input.dispatchKeyEvent', { type: 'keyDown', key });
		await this.settle();
	}

	async type(selector, text) {
		await this.run(s => {
			document.querySelector(s).focus();
			document.querySelector(s).select();
		}, selector);
		await this.send('Input.insertText', { text });
	}

	async screenshot(path) {
		const { data } = await this.send('Page.captureScreenshot');

		writeFileSync(path, Buffer.from(data, 'base64'));
	}
}
