// Draws a passage on one line, with gold above it and predictions below. Text only ever enters as text nodes.
const CHARACTER = 7.8, LEVEL = 15, MARGIN = 26, CONTEXT = 12, LONGEST_GAP = 26;

function element(name, attributes = {}, ...children) {
  const isDrawn = ["svg", "g", "path", "text"].includes(name);
  const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

// Shortens long stretches with no annotation. Gives the characters shown, and the x of each offset.
function condensed(characters, items) {
  const offsets = items.flatMap(item => item.slice(1, 5)).map(at => Math.min(Math.max(at, 0), characters.length));
  const stops = [...new Set([0, ...offsets, characters.length])].sort((a, b) => a - b);
  const shown = [], columns = new Map([[0, 0]]);
  stops.slice(1).forEach((stop, n) => {
    let stretch = characters.slice(stops[n], stop);
    if (stretch.length > LONGEST_GAP) {
      const head = offsets.includes(stops[n]) ? stretch.slice(0, stretch.lastIndexOf(" ", CONTEXT) + 1) : [];
      const gap = stretch.indexOf(" ", stretch.length - CONTEXT);
      stretch = [...head, "…", ...(offsets.includes(stop) && gap >= 0 ? stretch.slice(gap) : [])];
    }
    shown.push(...stretch);
    columns.set(stop, shown.length);
  });
  return { shown, x: offset => MARGIN + CHARACTER * (columns.get(offset) ?? (offset < 0 ? 0 : shown.length)) };
}

// Gives each mark the lowest level at which it touches no other: entities first, then links from short to long.
function stacked(marks, x) {
  const levels = [];
  const placed = marks.map(mark => {
    const [label, a, b, c, d] = mark.item, isLink = c !== undefined;
    const [from, to] = isLink ? [(x(a) + x(b)) / 2, (x(c) + x(d)) / 2] : [x(a), x(b)];
    const text = mark.wrong ? `✗ ${label}` : label, half = Math.max(Math.abs(to - from), 6 * text.length) / 2;
    return { ...mark, isLink, from, to, text, left: (from + to) / 2 - half, right: (from + to) / 2 + half };
  }).sort((p, q) => p.isLink - q.isLink || p.right - p.left - (q.right - q.left));
  let floor = 0;
  for (const mark of placed) {
    let level = mark.isLink ? floor : 0;
    while (levels[level]?.some(other => other.left < mark.right + 2 && mark.left < other.right + 2)) level++;
    (levels[level] ??= []).push(mark);
    mark.level = level;
    if (!mark.isLink) floor = Math.max(floor, level + 1);
  }
  return { placed, floor, height: levels.length * LEVEL + 12 };
}

function drawn(mark, floor, edge, direction, x) {
  const { from, to, level, isLink } = mark, foot = edge + direction * (floor ? floor * LEVEL : 0);
  const y = edge + direction * (level * LEVEL + (isLink ? 13 : 4));
  const group = element("g", { class: mark.wrong ? "mark wrong" : "mark" });
  if (isLink) {
    const [, a, b, c, d] = mark.item, ends = floor ? "" : `M${x(a)} ${foot}H${x(b)}M${x(c)} ${foot}H${x(d)}`;
    group.append(element("path", { class: "line", d: `M${from} ${foot}V${y}H${to}V${foot}` }));
    group.append(element("path", { d: `${ends}M${to - 3} ${foot + direction * 5}L${to} ${foot}l3 ${direction * 5}` }));
  } else {
    group.append(element("path", { class: "line", d: `M${from} ${y - direction * 4}V${y}H${to}V${y - direction * 4}` }));
  }
  group.append(element("text", { x: (from + to) / 2, y: y + 3.5 + (isLink ? 0 : direction * 6) }, mark.text));
  return group;
}

function drawing(characters, above, below) {
  const { shown, x } = condensed(characters, [...above, ...below].map(mark => mark.item));
  const top = stacked(above, x), bottom = stacked(below, x), width = shown.length * CHARACTER;
  const whole = width + 2 * MARGIN, viewBox = `0 0 ${whole} ${top.height + 18 + bottom.height}`;
  // It shrinks a little to fit before it scrolls.
  const svg = element("svg", { viewBox, role: "img", style: `max-width: ${whole}px; min-width: ${0.75 * whole}px` });
  svg.setAttribute("aria-label", "Gold above the text, predictions below");
  const words = shown.join("").replace(/\s/g, " ");
  svg.append(element("text", { class: "words", x: MARGIN, y: top.height + 13, textLength: width }, words));
  svg.append(...top.placed.map(mark => drawn(mark, top.floor, top.height, -1, x)));
  svg.append(...bottom.placed.map(mark => drawn(mark, bottom.floor, top.height + 18, 1, x)));
  return element("div", { class: "scroll" }, svg);
}
