const PAGE = 20;

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const isNumeric = header.classList.contains("number"), state = header.getAttribute("aria-sort");
    const ascending = state ? state === "descending" : !isNumeric || column === 0;
    const key = row => {
      const text = row.cells[column].textContent, unit = text.endsWith("min") ? 60 : 1;
      return isNumeric ? parseFloat(text.replace("<", "")) * unit : text;
    };
    body.append(...[...body.rows].sort((one, other) => {
      const a = key(one), b = key(other);
      if (isNumeric && (isNaN(a) || isNaN(b))) return isNaN(a) - isNaN(b);  // empty cells stay last
      return (isNumeric ? a - b : a.localeCompare(b)) * (ascending ? 1 : -1);
    }));
    headers.forEach(other => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  }));
}

function makeBrowser(root) {
  const data = JSON.parse(root.querySelector("script").textContent), form = root.querySelector("form");
  const { first, second, show, kind, label } = form.elements;
  const fill = (select, none, names) => select.append(
    ...(none ? [new Option(none, "")] : []), ...names.map((name, n) => new Option(name, n)));
  const labelsOf = (passage, [, gold, predicted]) => [passage.gold[gold]?.[0], predicted?.[0]];
  const labels = [...new Set(data.passages.flatMap(passage => [
    ...passage.gold.map(item => item[0]),
    ...passage.systems.flatMap(own => own.wrong.map(mistake => mistake[2]?.[0])),
  ]))].filter(name => name !== undefined).sort();
  fill(first, null, data.systems);
  fill(second, "no other", data.systems);
  fill(kind, "any", data.kinds);
  fill(label, "any", labels);
  if (data.systems.length > 1) [first.value, second.value] = [root.dataset.ours, 0];  // our best against the winner

  function avoids(other, [, gold, predicted]) {
    return gold !== null ? other.right.includes(gold) : !other.wrong.some(m => String(m[2]) === String(predicted));
  }

  function errorsIn(passage, system, against) {
    return passage.systems[system].wrong.filter(mistake =>
      (kind.value === "" || mistake[0] === +kind.value)
      && (label.value === "" || labelsOf(passage, mistake).includes(labels[label.value]))
      && (show.value !== "behind" || against === "" || avoids(passage.systems[against], mistake)));
  }

  function side(passage, system, errors, focus) {
    const characters = [...passage.text], own = passage.systems[system];
    const quote = ([name, a, b, c, d, caption]) => {
      const text = (start, end) => characters.slice(Math.max(start, 0), end).join("");
      return caption ?? `${text(a, b)}${c === undefined ? "" : " → " + text(c, d)} (${name})`;
    };
    const inFocus = n => !focus || focus.has(n);
    const above = passage.gold.map((item, n) => ({ item, wrong: !own.right.includes(n) })).filter((_, n) => inFocus(n));
    const below = [
      ...own.right.filter(inFocus).map(n => ({ item: passage.gold[n], wrong: false })),
      ...errors.filter(mistake => mistake[2]).map(mistake => ({ item: mistake[2], wrong: true })),
    ];
    const lines = errors.map(([which, gold, predicted]) => element("li", {}, element("b", {}, data.kinds[which] + ": "),
      [predicted && quote(predicted), gold !== null && quote(passage.gold[gold])].filter(Boolean).join(", instead of ")));
    const [top, bottom] = [above, below].map(marks => marks.filter(mark => mark.item[1] !== null));  // a concept may have no mention
    const blank = above.length + below.length ? "" : "Does not predict this.";
    const picture = top.length + bottom.length ? drawing(characters, top, bottom) : blank;
    return element("div", { class: "side" }, element("h4", {}, data.systems[system]), picture, element("ul", {}, ...lines));
  }

  function card({ passage, errors }) {
    // With a filter on, only the gold that the listed errors concern is drawn.
    const focus = show.value === "all" ? null : new Set(errors.map(mistake => mistake[1]));
    const sides = [side(passage, first.value, errors, focus)];
    if (second.value !== "") {
      const same = ([, gold, item]) => errors.some(own => gold !== null ? own[1] === gold : String(own[2]) === String(item));
      sides.push(side(passage, second.value, passage.systems[second.value].wrong.filter(m => !focus || same(m)), focus));
    }
    const heading = element("p", {}, element("b", {}, passage.id), passage.text);
    return element("article", {}, heading, element("div", { class: "sides" }, ...sides));
  }

  const list = root.querySelector(".passages"), more = root.querySelector(".more");
  let found = [];
  function extend() {
    list.append(...found.slice(list.children.length, list.children.length + PAGE).map(card));
    more.hidden = list.children.length >= found.length;
  }
  function refresh() {
    found = data.passages.map(passage => ({ passage, errors: errorsIn(passage, first.value, second.value) }))
      .filter(({ errors }) => errors.length || (show.value === "all" && kind.value === "" && label.value === ""));
    const errors = found.reduce((sum, own) => sum + own.errors.length, 0);
    root.querySelector(".count").textContent = `Errors: ${errors}. Passages: ${found.length}.`;
    list.replaceChildren();
    extend();
  }
  form.addEventListener("change", refresh);
  more.addEventListener("click", extend);
  refresh();
}

const boards = [...document.querySelectorAll(".board")], tabs = [...document.querySelectorAll("nav button")];
function openBoard(chosen) {
  boards.forEach((board, n) => {
    board.hidden = n !== chosen;
    tabs[n].setAttribute("aria-pressed", n === chosen);
  });
  const browser = boards[chosen]?.querySelector(".browser:not(.ready)");
  if (browser) {
    browser.classList.add("ready");
    makeBrowser(browser);
  }
}
tabs.forEach((tab, n) => tab.addEventListener("click", () => openBoard(n)));
document.querySelectorAll("table").forEach(makeSortable);
openBoard(0);
