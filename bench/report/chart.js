import { caseOf, toolLabels } from './cases.js';
import { quantity } from './format.js';

const panels = ['push', 'resync', 'first', 'disk'];
const panel = { width: 420, labels: 76, bars: 260, row: 24, heading: 30 };
const margin = 24;
const colours = { gitroots: '#1a7f4b', fetch: '#d0d7de', gitfs: '#d0d7de', other: '#7d8b99' };

/** An SVG of a workload's main cases: a panel of bars for each, on a linear scale from zero. */
export function drawChart({ size, cases, machine }) {
  const tools = Object.keys(toolLabels).filter((tool) => cases.push[tool]?.value !== undefined);
  const panelHeight = panel.heading + tools.length * panel.row + 16;
  const top = 80;
  const [width, height] = [2 * (margin + panel.width), top + 2 * panelHeight + 24];
  const drawn = panels.map((key, at) => {
    const place = `translate(${margin + (at % 2) * panel.width} ${top + Math.floor(at / 2) * panelHeight})`;
    return `<g transform="${place}">\n${drawPanel(key, cases[key], tools).join('\n')}\n</g>`;
  });
  const note = 'A tool with pale bars only fetches, and writes no tree of files.';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`,
    ' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">',
    `<rect width="${width}" height="${height}" rx="6" fill="#fff"/>`,
    text(margin, 34, size, 'font-size="18" font-weight="bold"'),
    text(margin, 55, `Shorter is better. Medians, on ${machine.hardware}.`, 'fill="#59636e"'),
    ...drawn,
    text(margin, height - 18, note, 'font-size="12" fill="#59636e"'),
    '</svg>\n',
  ].join('\n');
}

function drawPanel(key, figures, tools) {
  const { label, unit } = caseOf(key);
  const longest = Math.max(...tools.map((tool) => figures[tool].value));
  const bar = (tool, at) => {
    const y = panel.heading + at * panel.row;
    const length = Math.max(1, Math.round((panel.bars * figures[tool].value) / longest));
    const weight = `font-weight="${tool === 'gitroots' ? 'bold' : 'normal'}"`;
    return [
      text(panel.labels - 8, y + 13, toolLabels[tool], `text-anchor="end" ${weight}`),
      `<rect x="${panel.labels}" y="${y}" width="${length}" height="17" fill="${colours[tool] ?? colours.other}"/>`,
      text(panel.labels + length + 6, y + 13, quantity(figures[tool].value, unit), weight),
    ];
  };
  const heading = text(0, 16, label[0].toUpperCase() + label.slice(1), 'font-size="15" font-weight="bold"');
  return [heading, ...tools.flatMap(bar)];
}

function text(x, y, content, attributes) {
  return `<text x="${x}" y="${y}" ${attributes}>${content.replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</text>`;
}
