// Sorts tables. The state holds a column's heading, after a minus sign if the order is descending.

const SECONDS = { min: 60, h: 3600 };
const firstOrder = new WeakMap(), sortedBy = new WeakMap();

function figureIn(cell) {
  const text = cell.textContent;
  return parseFloat(text.replace(/^[<≥]/, "")) * (SECONDS[text.split(" ").at(-1)] ?? 1);
}

function comparer(column, isNumeric, sign) {
  return (one, other) => {
    const cells = [one.cells[column], other.cells[column]];
    if (!isNumeric) return sign * cells[0].textContent.localeCompare(cells[1].textContent);
    const [a, b] = cells.map(figureIn);
    return isNaN(a) || isNaN(b) ? isNaN(a) - isNaN(b) : sign * (a - b); // empty cells stay last
  };
}

function sortTable(table, order) {
  if (sortedBy.get(table) === order) return;
  sortedBy.set(table, order);
  const body = table.tBodies[0];
  if (!firstOrder.has(table)) firstOrder.set(table, [...body.rows]);
  const rows = [...firstOrder.get(table)];
  for (const heading of table.tHead.rows[0].cells) {
    const sign = order === heading.textContent ? 1 : order === `-${heading.textContent}` ? -1 : 0;
    heading.ariaSort = sign ? (sign > 0 ? "ascending" : "descending") : null;
    if (sign) rows.sort(comparer(heading.cellIndex, heading.matches(".number"), sign));
  }
  body.append(...rows);
}

/** The first click puts the highest figure first, or the first rank or name. The next turns that round. */
function sortBy(heading) {
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : heading.matches(".number:not(.rank)");
  change({ [heading.closest("table").dataset.sort]: (isDescending ? "-" : "") + heading.textContent });
}
