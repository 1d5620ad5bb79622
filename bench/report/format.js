/** A value with its unit, to three digits. */
export function quantity(value, unit) {
  if (unit === 'ms' && value >= 1000) return quantity(value / 1000, 's');
  return `${Number(value.toPrecision(3)).toLocaleString('en')} ${unit}`.trim();
}

/** Rows of cells, the first of which is the heading, for a terminal. */
export function asText(rows) {
  const width = (column) => Math.max(...rows.map((row) => row[column].length));
  return rows
    .map((row) => `  ${row.map((cell, column) => cell.padEnd(width(column))).join('  ')}`.trimEnd())
    .join('\n');
}

export function asMarkdown([heading, ...rows]) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  return [line(heading), `|${'---|'.repeat(heading.length)}`, ...rows.map(line)].join('\n');
}
