// SPDX-License-Identifier: MIT
// What tools/report/*.c writes into the page. Amounts are in bytes.

interface Report {
	version: string;
	source: string;
	/** The licence of dygraphs. */
	notice: string;
	/** These six are absent for a page profile. */
	host?: Host;
	figures?: Figure[];
	/** Those that are not zero. */
	losses?: Loss[];
	collections?: Collection[];
	rows?: Row[];
	points?: Point[];
	profile?: Profile;
	census?: Census;
}

interface Host {
	name: string;
	program: string;
	pid: number;
	state: 'live' | 'exited' | 'killed' | 'died';
	signal: number;
	startedNs: number;
	timeNs: number;
	snapshots: number;
	gcPageBytes: number;
	rseq: boolean;
	takesCensus: boolean;
}

interface Figure {
	group: string;
	key: string;
	unit: '' | '-ns' | '-bytes' | '-pages' | '-pages-per-second';
	help: string;
	value: number;
}

interface Loss extends Figure {
	spoilsProfile: boolean;
}

type Collection = [cycle: number, endNs: number, pauseNs: number,
	reclaimedPages: number, reservedPages: number, reason: string];

interface Row {
	kind: 'mapped' | 'source' | 'purpose' | 'gauge';
	space: string;
	name: string;
	live: number;
	peak: number;
	added: number;
	calls: number;
}

/** A snapshot, by row. `high` is the most since the point before. */
interface Point { ns: number; live: number[]; high: number[] }

type View = 'live' | 'peak' | 'allocated';
type Estimate = [bytes: number, variance: number, objects: number];
interface Site extends Record<View, Estimate> { node: number; type: string }
interface Amount { bytes: number; low: number; high: number; objects: number }
interface Frame { name: string; file: string; line: number }

interface Holder extends Amount {
	/** null where its sites differ. */
	purpose: string | null;
	type: string | null;
	stack: Frame[];
}

interface Holders extends Amount { count: number; holders: Holder[] }

interface Profile extends Record<View, Holders> {
	sites: Site[];
	/** Parent and function of node 1, 2, ... Parents come first; 0 is the root. */
	nodes: number[];
	functions: [name: string, file: string][];
	notes: string[];
}

interface PageSum { pages: number; bytes: number; live: number }

interface PageType {
	id: number;
	name: string;
	objects: number;
	live: number;
	on: PageSum;
	pinned: PageSum;
}

type Page = [addressHigh: number, addressLow: number, size: number,
	objectSize: number, objects: number, ...typesAndCounts: number[]];

interface Census {
	pages: Page[];
	total: PageSum;
	empty: PageSum;
	freeable: PageSum;
	types: PageType[];
	pagesLost: number;
	pagesInvalid: number;
	threadsMissing: number;
	pagesDoubtful: number;
	timeNs?: number;
	durationNs?: number;
	assumed?: { size: number; likelySize: number; shortPages: number };
}

/** As much of dygraphs as the page uses. */
declare class Dygraph {
	constructor(box: HTMLElement, rows: (number | null)[][], options: object);
	static defaultInteractionModel: {
		mousedown(event: MouseEvent, graph: Dygraph, context: unknown): void;
		willDestroyContextMyself: boolean;
	};
	updateOptions(options: object): void;
	setSelection(row: number): void;
	clearSelection(): void;
	toDataXCoord(x: number): number;
	toDomXCoord(x: number): number;
	toDomYCoord(y: number): number;
}

interface PlotArea { x: number; y: number; w: number; h: number }

interface PlotEvent {
	drawingContext: CanvasRenderingContext2D;
	dygraph: Dygraph;
	color: string;
	points: { canvasx: number; canvasy: number }[];
}
