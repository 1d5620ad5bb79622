import { caseOf, toolLabels } from './cases.js';
import { quantity } from './format.js';
import { targetsOf } from './targets.js';

/** A scenario's medians. Behind each other tool's stands its ratio to gitroots'. */
export function scenarioTable({ cases }) {
  const tools = Object.keys(toolLabels).filter((tool) => Object.values(cases).some((figures) => figures[tool]));
  const keys = Object.keys(cases).toSorted((a, b) => caseOf(a).place - caseOf(b).place);
  const row = (key) => {
    const { label, unit } = caseOf(key);
    const ours = cases[key].gitroots?.value;
    const cell = (tool) => {
      const { value, absent = '' } = cases[key][tool] ?? {};
      if (value === undefined) return absent;
      return quantity(value, unit) + (tool !== 'gitroots' && ours ? ` (${quantity(value / ours, '×')})` : '');
    };
    return [label, ...tools.map(cell)];
  };
  return [['case', ...tools.map((tool) => toolLabels[tool])], ...keys.map(row)];
}

/** The few figures that the README shows. */
export function headlineTable({ cases }) {
  const tools = ['gitroots', 'fetch', 'g10k', 'r10k'].filter((tool) => cases.push[tool]?.value !== undefined);
  const keys = ['push', 'pushTuned', 'resync', 'first', 'disk'].filter((key) => cases[key]);
  const row = (key) => [caseOf(key).label, ...tools.map((tool) => quantity(cases[key][tool].value, caseOf(key).unit))];
  return [['', ...tools.map((tool) => toolLabels[tool])], ...keys.map(row)];
}

/** Each target of these scenarios, with what was measured and whether that meets it. */
export function targetTable(results, names = Object.keys(results)) {
  const rows = names.flatMap((name) =>
    targetsOf(name, results).map(({ label, value, unit, most, least, of }) => {
      const target = [most === undefined ? '≥' : '≤', quantity(most ?? least, unit), of].filter(Boolean).join(' ');
      if (!Number.isFinite(value)) return [name, label, target, '', 'not measured'];
      const isMet = most === undefined ? value >= least : value <= most;
      return [name, label, target, quantity(value, unit), isMet ? 'met' : 'MISSED'];
    }),
  );
  return [['scenario', 'case', 'target', 'measured', 'result'], ...rows];
}
