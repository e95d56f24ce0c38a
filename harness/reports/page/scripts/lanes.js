// Lays out one lane of a drawing: the gold above the text, or the predictions below it.
// A mark becomes a piece on each line where it starts or ends, and pieces stack outwards from the text.

const LABEL_SIZE = 11, LEVEL = 17, LONGEST_NAME = 16;
const SIGNS = { right: "✓ ", wrong: "✗ " };

function shortened(text, fits) {
  const characters = [...text];
  let kept = characters.length;
  const cut = () => kept < characters.length ? `${characters.slice(0, kept).join("")}…` : text;
  while (kept > 1 && !fits(cut())) kept--;
  return cut();
}

/** Half a link that is too short for its label has that beside it, or the label would hide where it goes. */
function labelPlace({ from, to, legs }, half) {
  if (legs?.length !== 1 || to - from > 2 * half + 8) return (from + to) / 2;
  return legs[0].x === from ? from - half - 1 : to + half + 1;
}

/** Adds a label to a piece that runs from `from` to `to`, and the room that the two take. */
function labelled(piece, wanted, { left, right }) {
  const label = shortened(wanted, text => widthOf(text, LABEL_SIZE) + 6 <= right - left);
  const half = label ? widthOf(label, LABEL_SIZE) / 2 + 3 : 0;
  const middle = Math.min(Math.max(labelPlace(piece, half), left + half), right - half);
  const room = [Math.min(piece.from, middle - half), Math.max(piece.to, middle + half)];
  return { ...piece, label, middle, half, room };
}

/** The first piece has the label, and is where links arrive. */
function entityPieces(mark, look, layout) {
  const label = [mark.label, ...(look === "end" ? [] : mark.ids)].join(" ");
  const stretches = mark.spans.flatMap(layout.stretchesOf);
  return stretches.map((stretch, n) => labelled(
    { ...stretch, mark, look }, label && (n ? `…${label}` : (SIGNS[look] ?? "") + label), layout));
}

/** Links that leave in different directions, or arrive, stand on different points of an entity. */
function legOn(entity, heading, isArrival) {
  const shift = Math.min(isArrival ? 11 : 3, (entity.room[1] - entity.room[0]) * (isArrival ? 0.35 : 0.1));
  return { entity, x: entity.middle + heading * shift, isArrival };
}

/** A link between two lines runs off the edge of each, and each half names the end that it leads to. */
function linkPieces(mark, look, [source, target], layout) {
  const heading = Math.sign(target.line - source.line || target.middle - source.middle) || 1;
  const legs = [legOn(source, heading, false), legOn(target, -heading, Boolean(mark.isDirected))];
  const label = (SIGNS[look] ?? "") + mark.label;
  const piece = (own, xs, text) => labelled(
    { mark, look, legs: own, line: own[0].entity.line, from: Math.min(...xs), to: Math.max(...xs) }, text, layout);
  if (source.line === target.line) return [piece(legs, legs.map(leg => leg.x), label)];

  const edges = heading > 0 ? [layout.right, layout.left] : [layout.left, layout.right];
  return legs.map((leg, n) => {
    const far = shortened(wordsOf(layout.source, mark.ends[1 - n]), text => text.length <= LONGEST_NAME);
    return piece([leg], [leg.x, edges[n]], `${label} ${mark.isDirected ? ["to", "from"][n] : "with"} ${far}`);
  });
}

function touch(one, other) {
  const meet = ([a, b], [c, d]) => a < d + 1 && c < b + 1;
  if (one.legs || other.legs) return meet(one.room, other.room);
  // An entity's label lies beyond its bracket, so it may reach past the end of the next one.
  const label = ({ middle, half }) => [middle - half, middle + half];
  return meet([one.from, one.to], [other.from, other.to]) || meet(label(one), label(other));
}

/** Gives each piece the lowest level at which it touches no other. A link clears all the entities under it. */
function stack(pieces) {
  const placed = [];
  const length = piece => piece.room[1] - piece.room[0];
  for (const piece of pieces.toSorted((a, b) => Boolean(a.legs) - Boolean(b.legs) || length(a) - length(b))) {
    const near = placed.filter(other => touch(piece, other));
    const rivals = near.filter(other => Boolean(other.legs) === Boolean(piece.legs));
    const under = near.filter(other => !rivals.includes(other));
    piece.level = Math.max(0, ...under.map(entity => entity.level + (entity.label ? 1 : 0)));
    while (rivals.some(other => other.level === piece.level)) piece.level++;
    placed.push(piece);
  }
  return placed;
}

/** From the look of each mark, the stacked pieces of each line. */
function lane(looks, layout) {
  const links = [...looks].filter(([mark]) => mark.ends);
  const ends = links.flatMap(([mark]) => mark.ends.map(end => [end, "end"]));
  const entities = new Map([...ends, ...[...looks].filter(([mark]) => mark.spans)]);
  const drawn = new Map([...entities].map(([mark, look]) => [mark, entityPieces(mark, look, layout)]));
  const arcs = links.map(([mark, look]) => linkPieces(mark, look, mark.ends.map(end => drawn.get(end)[0]), layout));
  const byLine = Map.groupBy([...drawn.values(), ...arcs].flat(), piece => piece.line);
  return layout.lines.map((_, line) => stack(byLine.get(line) ?? []));
}
