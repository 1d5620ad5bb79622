import { countNodes, plural } from '../compare.js';
import type { Impact } from '../shape.js';

const kinds = ['added', 'modified', 'removed'] as const;
/** GitHub takes 65,536 characters. */
const [mostRows, longestTitle] = [100, 200];

/** The comment, as Markdown. It has no value, no reason and no node's name. */
export function commentText(impact: Impact, withTitles: boolean): string {
  const { from, to, behind, nodes } = impact;
  const side = ({ environment, commit }: Impact['from']): string => `${code(environment)} at ${commit.slice(0, 12)}`;
  const changes = nodes.flatMap(({ name, changes }) => changes.map((change) => ({ ...change, name })));
  const types = [...new Set(changes.map(({ type }) => type))].sort().map((type) => {
    const own = changes.filter((change) => change.type === type);
    const counts = kinds.map((kind) => new Set(own.flatMap((one) => (one.change === kind ? one.resource : []))).size);
    return [code(type), ...counts, new Set(own.map(({ name }) => name)).size];
  });
  const titles = new Map<string, number>();
  for (const { resource, change } of withTitles ? changes : []) {
    const row = `${code(resource)} | ${change}`;
    titles.set(row, (titles.get(row) ?? 0) + 1);
  }
  const isUnclear = nodes.some(
    ({ status, notes }) => status === 'failed' || status === 'unchecked' || notes.length > 0,
  );
  return [
    `**Impact of ${side(to)}, against ${side(from)}**`,
    countNodes(impact),
    behind > 0 && behindText(behind, code(from.environment)),
    table(['type', ...kinds, 'nodes'], types),
    table(['resource', 'change', 'nodes'], [...titles]),
    isUnclear && `For the reasons, and what is approximate, run ${code('gitroots impact')} on the master.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function behindText(behind: number, against: string): string {
  return `This branch is ${plural(behind, 'commit')} behind ${against}. What it lacks shows here in reverse, but a merge keeps it.`;
}

function table(columns: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  if (rows.length === 0) return '';
  const lines = [columns, columns.map(() => '---'), ...rows.slice(0, mostRows)].map((row) => `| ${row.join(' | ')} |`);
  return lines.join('\n') + (rows.length > mostRows ? `\n\nAnd ${rows.length - mostRows} more.` : '');
}

/** A branch's text stays text: no mention, link, quick action or new cell. */
function code(text: string): string {
  const short = text.length > longestTitle ? `${text.slice(0, longestTitle)}…` : text;
  return `\`${short.replace(/[\p{Cc}\p{Cs}`|\\]/gu, ' ')}\``;
}
