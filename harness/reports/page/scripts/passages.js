// Unpacks what judgements.py wrote, and cuts each document into passages.
// Offsets count code points, so a text is handled as an array of characters.

const RIGHT = "right";
const SENTENCE_END = /(?<=[.!?])\s+(?![a-z0-9])|\n\s*/g;
let allTexts;

function sourceAt(position) {
  allTexts ??= JSON.parse(document.getElementById("texts").textContent);
  const source = allTexts[position];
  source.characters ??= [...source.text];
  return source;
}

function extentOf(spans) {
  return [Math.min(...spans.map(span => span[0])), Math.max(...spans.map(span => span[1]))];
}

/** The metric may cut a mention into words. Only a gap with something in it is worth showing. */
function joinedSpans(spans, characters) {
  const joined = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && !characters.slice(last[1], start).join("").trim()) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

/** An entity has `spans`, a link has `ends`, and a relation between concepts has `concepts`. */
function unpackMarks(packed, labels, { characters }) {
  const marks = [];
  const inText = offset => Math.min(Math.max(offset, 0), characters.length);
  for (const [labelPosition, first, ...rest] of packed) {
    const label = labels[labelPosition];
    if (Array.isArray(first)) {
      const spans = first.map(span => span.map(inText)); // real submissions have spans that start before the text
      marks.push({ label, spans: joinedSpans(spans, characters), ids: rest, extent: extentOf(spans) });
    } else if (typeof first === "number") {
      const ends = [marks[first], marks[rest[0]]];
      marks.push({ label, ends, isDirected: rest[1], extent: extentOf(ends.map(end => end.extent)) });
    } else {
      marks.push({ label, concepts: [first, rest[0]], isDirected: rest[1], extent: [0, characters.length] });
    }
  }
  return marks;
}

function unpackJudgement(packed, marks, kinds) {
  const [kind, gold, predicted] = typeof packed === "number" ? [0, packed, packed] : packed;
  const both = [marks[gold], marks[predicted]].filter(Boolean);
  return {
    kind: kind ? kinds[kind - 1] : RIGHT,
    gold: marks[gold],
    predicted: marks[predicted],
    marks: both,
    extent: extentOf(both.map(mark => mark.extent)),
  };
}

function sentenceStarts({ text, isSentence }) {
  const starts = [0];
  let read = 0;
  for (const boundary of isSentence ? [] : text.matchAll(SENTENCE_END)) {
    const next = boundary.index + boundary[0].length;
    starts.push(starts.at(-1) + [...text.slice(read, next)].length);
    read = next;
  }
  return starts;
}

/** A passage is a sentence, or as many as some judgement spans. `answers` has a list of judgements for each system. */
function passagesOf(source, answers) {
  const starts = sentenceStarts(source);
  const sentenceAt = offset => starts.findLastIndex(start => start <= offset);
  const opener = starts.map((_, sentence) => sentence);
  for (const { extent } of answers.flat()) {
    for (let n = sentenceAt(extent[1] - 1), first = sentenceAt(extent[0]); n > first; n--) opener[n] = null;
  }

  const openers = opener.filter(sentence => sentence !== null);
  const passages = openers.map((sentence, n) => {
    const [start, end] = [starts[sentence], starts[openers[n + 1]] ?? source.characters.length];
    const name = openers.length > 1 ? `${source.id}:${sentence + 1}` : source.id;
    return { source, name, start, end, text: quoted(source, [start, end]), answers: answers.map(() => []) };
  });
  answers.forEach((own, system) => {
    for (const judgement of own.toSorted((a, b) => a.extent[0] - b.extent[0])) {
      passages.findLast(passage => passage.start <= judgement.extent[0]).answers[system].push(judgement);
    }
  });
  return passages.filter(passage => passage.answers.some(own => own.length));
}

function unpackPassages({ kinds, labels, documents }) {
  return documents.flatMap(({ text, marks: packed, answers }) => {
    const source = sourceAt(text);
    const marks = unpackMarks(packed, labels, source);
    return passagesOf(source, answers.map(own => own.map(judgement => unpackJudgement(judgement, marks, kinds))));
  });
}

function quoted(source, [start, end]) {
  return source.characters.slice(start, end).join("");
}

function wordsOf(source, entity) {
  return entity.spans.map(span => quoted(source, span)).join(" … ");
}

function arrowOf(relation) {
  return relation.isDirected ? " → " : " – ";
}

/** An entity or a link in words. With `withEndLabels`, a link names the labels of its ends too. */
function described(source, mark, withEndLabels = false) {
  const noted = (entity, note) => wordsOf(source, entity) + (note ? ` [${note}]` : "");
  const words = mark.ends
    ? mark.ends.map(end => noted(end, withEndLabels && end.label)).join(arrowOf(mark))
    : noted(mark, mark.ids.join("|"));
  return mark.label ? `${words} (${mark.label})` : words;
}
