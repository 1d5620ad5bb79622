import { hash } from 'node:crypto';
import { lastRunShape, type LastRun } from './shapes.js';

// The fleet gets a master's runs in pages. One message for all would be too large, and one for each too slow to read.

const pageCount = 64;

export const pageOf = ({ name }: LastRun): string => String(hash('sha256', name, 'buffer').readUInt8() % pageCount);

/** The runs that were reported to this master, without their details. Left out, `only` is each page that has any. */
export function writePages(runs: readonly LastRun[], only?: ReadonlySet<string>): Map<string, LastRun[]> {
  const pages = new Map<string, LastRun[]>([...(only ?? [])].map((page) => [page, []]));
  for (const run of runs) {
    if (run.master !== undefined) continue;
    const page = pageOf(run);
    if (!only && !pages.has(page)) pages.set(page, []);
    pages.get(page)?.push({ ...run, detail: undefined });
  }
  return pages;
}

export function readPage(master: string, page: unknown): LastRun[] {
  return (Array.isArray(page) ? page : []).flatMap((each: unknown) => {
    const { data } = lastRunShape.safeParse(each);
    return data ? { ...data, master } : [];
  });
}
