import { createTwoFilesPatch, OMIT_HEADERS } from 'diff';
import { behindText } from '../parts/impact/comment/text.js';
import { countNodes, groupNodes, plural } from '../parts/impact/compare.js';
import type { Change, Impact } from '../parts/impact/shape.js';
import { print, table } from './output.js';

const signs = { added: '+', modified: '~', removed: '-' };

export function printImpact(impact: Impact): void {
  const { from, to, behind, nodes, left_out, notes } = impact;
  print(table(Object.entries({ from, to }).map(([side, one]) => [side, one.environment, one.commit.slice(0, 12)])));
  for (const { names, status, changes, reason, notes } of groupNodes(nodes)) {
    print(`\n${plural(names.length, 'node')} ${status}: ${names.join(', ')}`);
    const lines = [reason ?? [], changes.map(describe), notes.map((note) => `note: ${note}`)].flat();
    if (lines.length > 0) print(indent(lines.join('\n')));
  }
  const last = [countNodes(impact) + (left_out > 0 ? ' --all takes them too.' : ''), ...notes];
  print(`\n${[...last, ...(behind > 0 ? [behindText(behind, from.environment)] : [])].join('\n')}`);
}

function describe({ resource, change, parameters, values = {} }: Change): string {
  const title = `${signs[change]} ${resource.replaceAll('\n', ' ')}${parameters ? `: ${parameters.join(', ')}` : ''}`;
  const shown = Object.entries(values).map(([name, { from, to }]) => {
    if (`${from}${to}`.includes('\n'))
      return `${name}:\n${indent(createTwoFilesPatch('', '', from ?? '', to ?? '', '', '', { headerOptions: OMIT_HEADERS }).trimEnd())}`;
    return `${name}: ${change === 'modified' ? `${from ?? '(not set)'} → ${to ?? '(not set)'}` : (from ?? to)}`;
  });
  return [title, ...shown.map((text) => indent(indent(text)))].join('\n');
}

function indent(text: string): string {
  return text.replace(/^/gm, '  ');
}
