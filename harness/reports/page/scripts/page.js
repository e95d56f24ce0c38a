// Shows the tab that the state names, and connects the page's links and buttons.

const tabs = [...document.querySelectorAll("section[data-tab]")];
const comparisons = new Map();
let lastPassage;

function showTab(now) {
  const open = tabs.find(tab => tab.dataset.tab === now.tab) ?? tabs[0];
  for (const tab of tabs) tab.hidden = tab !== open;
  for (const link of document.querySelectorAll("nav a")) {
    const { tab } = link.dataset;
    link.ariaCurrent = tab === open.dataset.tab ? "page" : null;
    link.href = addressOf({ tab, system: now.system, beside: now.beside }); // the systems come along
  }
  return open;
}

function showComparison(root, now) {
  if (!comparisons.has(root)) comparisons.set(root, new Comparison(root));
  comparisons.get(root).show(now);
  if (now.passage !== lastPassage) comparisons.get(root).reveal(now.passage ?? lastPassage);
}

follow(now => {
  const open = showTab(now);
  for (const table of document.querySelectorAll("section:not([hidden]) [data-sort]")) {
    sortTable(table, now[table.dataset.sort]);
  }
  for (const details of document.querySelectorAll("details")) details.open = "history" in now;
  const comparison = open?.querySelector(".comparison");
  if (comparison) showComparison(comparison, now);
  lastPassage = now.passage;
});

const CLICKS = {
  "[data-sort] th": sortBy,
  "[data-copy]": copyTable,
  "[data-download]": downloadPlot,
  "[data-go]": link => visit(link.getAttribute("href")),
  summary: () => change({ history: "history" in state() ? null : "open" }),
};

document.addEventListener("click", event => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return; // the browser opens a link elsewhere
  for (const [selector, act] of Object.entries(CLICKS)) {
    const target = event.target.closest(selector);
    if (target) {
      event.preventDefault();
      act(target);
    }
  }
});

addEventListener("resize", announce); // drawings wrap to the new width
