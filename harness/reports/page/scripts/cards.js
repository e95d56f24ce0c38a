// A passage's card: its text, and what each of the chosen systems made of it.

function hitsIn(passage, search) {
  const sought = folded(search.trim());
  if (!sought) return [];
  const characters = [...passage.text].map(folded), text = characters.join("");
  const offsets = characters.flatMap((own, n) => Array(own.length).fill(passage.start + n)); // folding changes lengths
  const hits = [];
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + sought.length)) {
    hits.push({ start: offsets[at], end: offsets[at + sought.length] ?? passage.end });
  }
  return hits;
}

/** The text, cut wherever a mention or a hit of the search starts or ends. */
function highlighted(passage, mentions, hits) {
  const edges = [passage, ...mentions, ...hits].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set(edges)].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((end, n) => {
    const covers = range => range.start <= cuts[n] && end <= range.end;
    const numbersOf = own => [...new Set(own.flatMap(mention => mention.numbers))].join(",");
    const within = numbersOf(mentions.filter(covers)), ending = numbersOf(mentions.filter(own => own.end === end));
    let node = quoted(passage.source, [cuts[n], end]);
    if (hits.some(covers)) node = html("mark", {}, node);
    if (within) node = html("span", { class: "mention", "data-numbers": within }, node);
    return ending ? [node, html("sup", {}, ending)] : [node];
  });
}

function errorLine(source, { kind, gold, predicted }) {
  const words = [predicted, gold].filter(Boolean).map(mark => described(source, mark, kind === "wrong entity label"));
  return html("li", {}, html("b", { class: predicted ? "wrong" : "gold" }, `${kind}: `), words.join(", instead of "));
}

function side(passage, name, judgements, width) {
  const lines = judgements.filter(isError).map(judgement => errorLine(passage.source, judgement));
  const body = judgements.length
    ? [drawing(passage, judgements, width), html("ul", {}, ...lines)]
    : [html("p", { class: "note" }, "It makes no such prediction here.")];
  return html("div", { class: "side" }, html("h4", {}, name), ...body);
}

/** The width of one side, measured on an empty card, since only the style sheet knows it. */
function sideWidth(list, count) {
  const sides = Array.from({ length: count }, () => html("div", { class: "side" }));
  const empty = list.appendChild(html("article", {}, html("div", { class: "sides" }, ...sides)));
  const width = sides[0].clientWidth;
  empty.remove();
  return width;
}

function card({ passage, sides }, { names, search, width }) {
  const concepts = relationsIn(sides);
  const inText = sides.map(own => own.filter(judgement => !judgement.marks.some(mark => mark.concepts)));
  const title = "This passage alone, with all its annotations";
  const anchor = html("a", { class: "anchor", "data-go": "", title }, passage.name);
  const text = highlighted(passage, mentionsOf(passage.source, concepts.numbers), hitsIn(passage, search));

  const article = html("article", {}, html("p", {}, anchor, ...text));
  if (concepts.relations.length) article.append(relationsTable(passage.source, concepts, sides, names));
  if (inText.some(own => own.length)) {
    article.append(html("div", { class: "sides" }, ...inText.map((own, n) => side(passage, names[n], own, width))));
  }
  return article;
}
