// Groups of horizontal bars, as SVG.
import { figure } from "./measure.js";

const [width, left, right, rowHeight, gap] = [760, 190, 60, 21, 34];

/** `groups` maps each heading to seconds by name. Bars named `ours` stand out. */
export function barChart(title, groups, ours) {
  const longest = Math.max(...Object.values(groups).flatMap(Object.values));
  const parts = [`<text x="16" y="28" font-size="16" font-weight="600">${title}</text>`];
  let y = 28;
  for (const [heading, bars] of Object.entries(groups)) {
    parts.push(`<text x="16" y="${(y += gap)}" font-weight="600">${heading}</text>`);
    for (const [name, seconds] of Object.entries(bars)) {
      const length = Math.round((seconds / longest) * (width - left - right));
      y += rowHeight;
      parts.push(
        `<text x="${left - 8}" y="${y}" text-anchor="end">${name}</text>`,
        `<rect x="${left}" y="${y - 12}" width="${length}" height="15" fill="${name === ours ? "#0b63c5" : "#aab2bd"}"/>`,
        `<text x="${left + length + 6}" y="${y}">${figure(seconds)} s</text>`,
      );
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${y + 20}" width="${width}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>${title}</title>
<rect width="100%" height="100%" fill="#fff"/>
${parts.join("\n")}
</svg>
`;
}
