// Wraps a passage's text into lines, and says where each of its characters lies.

const TEXT_SIZE = 14;
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size) {
  ruler.font = `${size}px system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

/** Words, and single spaces. A word that is longer than a line comes letter by letter. */
function piecesOf(text, room) {
  const pieces = text.match(/\s|\S+/gu) ?? [];
  return pieces.flatMap(piece => widthOf(piece, TEXT_SIZE) > room ? [...piece] : [piece]);
}

function wrap(passage, left, right) {
  const lines = [[]], places = [];
  let x = left;
  for (const piece of piecesOf(passage.text, right - left)) {
    const isSpace = /\s/.test(piece), text = isSpace ? " " : piece;
    if (!isSpace && x + widthOf(text, TEXT_SIZE) > right) {
      lines.push([]);
      x = left;
    }
    if (!isSpace) lines.at(-1).push({ text, x });
    const start = x;
    let written = "";
    for (const character of text) {
      written += character;
      const from = x;
      x = Math.min(start + widthOf(written, TEXT_SIZE) * (isSpace ? 1.6 : 1), right); // wide spaces part the marks
      places.push({ line: lines.length - 1, from, to: x });
    }
  }

  /** A span as one stretch for each line that it touches. A span beyond the text lies at its end. */
  function stretchesOf([start, end]) {
    const covered = places.slice(start - passage.start, Math.max(end, start + 1) - passage.start);
    const byLine = Map.groupBy(covered.length ? covered : [{ line: lines.length - 1, from: x, to: x }], p => p.line);
    return [...byLine].map(([line, own]) => ({ line, from: own[0].from, to: own.at(-1).to }));
  }
  return { lines, stretchesOf };
}
