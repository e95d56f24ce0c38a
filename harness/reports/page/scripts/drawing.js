// Draws one system's judgements on a passage as SVG: each line of text with the gold above and predictions below.

const GUTTER = 34, LINE_HEIGHT = 20, PADDING = 8;

/** Where a lane's pieces lie: `edge` is the text's, and `outwards` is -1 above it and 1 below. */
function pieceShapes(piece, edge, outwards) {
  const at = (level, distance) => edge + outwards * (level * LEVEL + distance);
  const shapes = [];
  let y = at(piece.level, 10);
  if (piece.legs) {
    y = at(piece.level, 15);
    const foot = ({ entity }) => at(entity.level, entity.label ? 16 : 2);
    const legs = piece.legs.map(leg => `M${leg.x} ${y}V${foot(leg)}`).join("");
    shapes.push(svg("path", { class: "arc", d: `M${piece.from} ${y}H${piece.to}${legs}` }));
    for (const leg of piece.legs.filter(own => own.isArrival)) {
      shapes.push(svg("path", { class: "head", d: `M${leg.x} ${foot(leg) - outwards}l-3.5 ${outwards * 6}h7z` }));
    }
  } else {
    const bracket = `M${piece.from} ${at(piece.level, -1)}V${at(piece.level, 2)}H${piece.to}V${at(piece.level, -1)}`;
    shapes.push(svg("path", { d: bracket }));
  }
  if (!piece.label) return { shapes, label: [] };
  const box = svg("rect", { x: piece.middle - piece.half, y: y - 6.5, width: 2 * piece.half, height: 13, rx: 3 });
  return { shapes, label: [box, svg("text", { x: piece.middle, y: y + 4, "font-size": LABEL_SIZE }, piece.label)] };
}

function laneShapes(pieces, edge, outwards, source) {
  // The outermost come first, so that a label covers the legs that pass behind it.
  const groups = pieces.toSorted((a, b) => b.level - a.level).map(piece => {
    const { shapes, label } = pieceShapes(piece, edge, outwards);
    const title = svg("title", {}, described(source, piece.mark));
    return svg("g", { class: `mark ${piece.legs ? "link" : "entity"} ${piece.look}` }, title, ...shapes, ...label);
  });
  return svg("g", { class: outwards < 0 ? "above" : "below" }, ...groups);
}

function heightOf(pieces) {
  return pieces.length ? (Math.max(...pieces.map(piece => piece.level)) + 1) * LEVEL + PADDING : 0;
}

/** One line of text with its two lanes, from the top at `y`. */
function lineShapes(words, gold, predicted, y, width, source) {
  const top = y + heightOf(gold), bottom = top + LINE_HEIGHT;
  const name = (text, baseline) => svg("text", { class: "lane", x: 2, y: baseline, "font-size": LABEL_SIZE }, text);
  const spans = words.map(({ text, x }) => svg("tspan", { x }, text));
  const shapes = [
    svg("path", { class: "rule", d: `M0 ${y}H${width}` }),
    svg("rect", { class: "band", y, width, height: top - y }),
    svg("text", { class: "words", y: top + 15, "font-size": TEXT_SIZE }, ...spans),
    ...(gold.length ? [name("gold", top - 6), laneShapes(gold, top, -1, source)] : []),
    ...(predicted.length ? [name("pred.", bottom + 14), laneShapes(predicted, bottom, 1, source)] : []),
  ];
  return { shapes, end: bottom + heightOf(predicted) + 3 };
}

/** The look of each gold mark and of each predicted one. */
function looksOf(judgements) {
  const gold = new Map(), predicted = new Map();
  // A mark is right if any judgement says so, as when a system gives the same answer twice.
  for (const judgement of judgements.toSorted((a, b) => isError(b) - isError(a))) {
    if (judgement.gold) gold.set(judgement.gold, isError(judgement) ? "missed" : "gold");
    if (judgement.predicted) predicted.set(judgement.predicted, isError(judgement) ? "wrong" : "right");
  }
  return [gold, predicted];
}

function drawing(passage, judgements, width) {
  const { source } = passage, bounds = { left: GUTTER, right: width - 3 };
  const layout = { ...wrap(passage, bounds.left, bounds.right), ...bounds, source };
  const [gold, predicted] = looksOf(judgements).map(looks => lane(looks, layout));

  // The card has the whole text, so lines without marks go, and a run of them between marks shrinks to "…".
  const isMarked = line => gold[line]?.length || predicted[line]?.length;
  const last = layout.lines.findLastIndex((_, line) => isMarked(line));
  const shapes = [];
  let y = 0;
  layout.lines.forEach((words, line) => {
    if (!isMarked(line) && (line > last || !isMarked(line - 1))) return;
    const shown = isMarked(line) || isMarked(line + 1) ? words : [{ text: "…", x: GUTTER }];
    const drawn = lineShapes(shown, gold[line], predicted[line], y, width, source);
    shapes.push(...drawn.shapes);
    y = drawn.end;
  });
  const about = { role: "img", "aria-label": "The gold and the predictions. The errors are listed next." };
  return svg("svg", { class: "drawing", width, height: y, viewBox: `0 0 ${width} ${y}`, ...about }, ...shapes);
}
