// Relations between concepts hold for a whole document. They are shown as a table, with a number for each concept
// that also stands beside its mentions in the text.

/** The relations that either side shows, the gold first, and the number of each of their concepts. */
function relationsIn(sides) {
  const judgements = sides.flat();
  const marks = [...judgements.map(own => own.gold), ...judgements.map(own => own.predicted)];
  const relations = [...new Set(marks)].filter(mark => mark?.concepts);
  const ids = new Set(relations.flatMap(relation => relation.concepts));
  return { relations, numbers: new Map([...ids].map((id, n) => [id, n + 1])) };
}

function mentionsOf(source, numbers) {
  return source.mentions
    .map(([start, end, ...ids]) => ({ start, end, numbers: ids.map(id => numbers.get(id)).filter(Boolean) }))
    .filter(mention => mention.numbers.length);
}

function conceptName(source, id, number) {
  const mention = source.mentions.find(own => own.includes(id, 2));
  return mention ? [quoted(source, mention), html("sup", {}, number), " ", html("small", {}, id)] : [id];
}

function verdictCell(relation, judgements) {
  const given = judgements.find(own => own.predicted === relation);
  if (given) {
    const [look, text] = isError(given) ? ["wrong", `✗ ${given.kind}`] : ["right", "✓ right"];
    return html("td", {}, html("i", { class: look }, text));
  }
  const isMissed = judgements.some(own => own.gold === relation && isError(own));
  return html("td", {}, isMissed ? html("i", { class: "missed" }, "missed") : "");
}

function lightMentions(row, numbers) {
  for (const mention of row.closest("article").querySelectorAll(".mention")) {
    mention.classList.toggle("lit", mention.dataset.numbers.split(",").some(number => numbers.includes(+number)));
  }
}

function relationRow(source, relation, numbers, sides) {
  const [first, second] = relation.concepts.map(id => conceptName(source, id, numbers.get(id)));
  const isGold = sides.flat().some(own => own.gold === relation);
  const badge = isGold ? html("i", { class: "gold" }, "gold") : "";
  const row = html(
    "tr",
    {},
    html("td", {}, ...first, arrowOf(relation), ...second, ` (${relation.label}) `, badge),
    ...sides.map(own => verdictCell(relation, own)),
  );
  row.addEventListener("pointerenter", () => lightMentions(row, relation.concepts.map(id => numbers.get(id))));
  row.addEventListener("pointerleave", () => lightMentions(row, []));
  return row;
}

function relationsTable(source, { relations, numbers }, sides, names) {
  const headings = ["Relation", ...names].map(name => html("th", { scope: "col" }, name));
  const rows = relations.map(relation => relationRow(source, relation, numbers, sides));
  const head = html("thead", {}, html("tr", {}, ...headings));
  return html("table", { class: "relations" }, head, html("tbody", {}, ...rows));
}
