// The part of a tab that sets two systems side by side: its controls, its tables by label and its list of passages.

const PAGE_LENGTH = 20;

const optionsOf = select => [...select.options].map(option => option.value);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

class Comparison {
  constructor(root) {
    this.root = root;
    this.systems = optionsOf(root.querySelector("[name=system]"));
    this.defaults = { ...root.dataset, kind: "", label: "", search: "" };
    root.addEventListener("submit", event => event.preventDefault());
    root.addEventListener("input", ({ target }) => {
      const isTyping = target.name === "search" && "search" in state(); // Back undoes a search, not a letter of it
      // A search is not narrowed by a filter that the reader never chose.
      const widened = target.name === "search" && !("show" in state()) ? { show: "all" } : {};
      change({ ...widened, [target.name]: target.value, shown: null, passage: null }, { replace: isTyping });
    });

    this.list = root.querySelector(".passages");
    if (this.list) this.prepareList();
  }

  prepareList() {
    this.passages = unpackPassages(JSON.parse(this.root.querySelector("script").textContent));
    const marks = this.passages.flatMap(passage => passage.answers.flat().flatMap(judgement => judgement.marks));
    const labels = [...new Set(marks.map(mark => mark.label))].sort();
    this.root.querySelector("[name=label]").append(...labels.map(label => new Option(label, label)));

    // The list should not open empty.
    const first = { ...this.defaults, systems: this.positionsOf(this.defaults) };
    const hasAny = show => select(this.passages, { ...first, show }).length;
    this.defaults.show = [...(first.beside ? ["behind"] : []), "errors"].find(hasAny) ?? "all";

    this.root.querySelector(".more").addEventListener("click", () => {
      const shown = this.list.children.length;
      change({ shown: shown + PAGE_LENGTH }, { replace: true });
      this.list.children[shown].querySelector(".anchor").focus();
    });
  }

  positionsOf({ system, beside }) {
    return [system, beside].filter(Boolean).map(name => this.systems.indexOf(name));
  }

  /** Sets each control from the state, or to its default if it has no such choice, and gives their values. */
  choose(now) {
    const chosen = {};
    for (const control of this.root.querySelectorAll("[name]")) {
      const { name } = control;
      const isKnown = name in now && (!control.options || optionsOf(control).includes(now[name]));
      chosen[name] = isKnown ? now[name] : this.defaults[name];
      if (control.value !== chosen[name]) control.value = chosen[name];
    }
    return chosen;
  }

  show(now) {
    const chosen = this.choose(now);
    for (const table of this.root.querySelectorAll(".by-label > div")) {
      const place = [chosen.system, chosen.beside].indexOf(table.dataset.name);
      table.hidden = place < 0;
      table.style.order = place;
    }
    if (this.list) this.showList(now, { ...chosen, systems: this.positionsOf(chosen) });
  }

  showList(now, chosen) {
    const names = chosen.systems.map(system => this.systems[system]);
    const view = { names, search: chosen.search, width: sideWidth(this.list, names.length) };
    const key = JSON.stringify([chosen, now.passage, view.width]);
    if (key !== this.key) {
      this.key = key;
      this.found = now.passage ? this.whole(now.passage, chosen) : select(this.passages, chosen);
      this.list.replaceChildren();
      this.root.querySelector(".count span").textContent = this.tally(names);
    }

    const wanted = this.found.slice(0, Math.max(parseInt(now.shown) || 0, PAGE_LENGTH));
    while (this.list.children.length > wanted.length) this.list.lastChild.remove();
    this.list.append(...wanted.slice(this.list.children.length).map(found => card(found, view)));
    for (const anchor of this.list.querySelectorAll(".anchor")) {
      anchor.href = addressOf({ ...now, passage: anchor.textContent });
    }
    this.root.querySelector(".more").hidden = wanted.length === this.found.length;
    const back = this.root.querySelector(".back");
    back.hidden = !now.passage;
    back.href = addressOf({ ...now, passage: null });
  }

  /** One passage with all its judgements, whatever the filters. */
  whole(name, { systems }) {
    const named = this.passages.filter(passage => passage.name === name);
    return named.map(passage => ({ passage, sides: systems.map(system => passage.answers[system]) }));
  }

  tally(names) {
    if (!this.found.length) return 'No passage fits all these choices. To see more, show "every passage".';
    const errors = names.map((name, n) => {
      const count = this.found.reduce((sum, { sides }) => sum + sides[n].filter(isError).length, 0);
      return `${counted(count, "error")} of ${name}`;
    });
    return `The list has ${counted(this.found.length, "passage")}, with ${errors.join(" and ")}.`;
  }

  /** Goes to the passage that is shown alone or, on the way back, to its place in the list. */
  reveal(name) {
    const anchor = [...this.root.querySelectorAll(".anchor")].find(own => own.textContent === name);
    anchor?.focus({ preventScroll: true });
    (state().passage ? this.root.querySelector(".browser") : anchor?.closest("article"))?.scrollIntoView();
  }
}
