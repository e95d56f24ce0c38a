// Applies the filters. They choose annotations, from either system alike, and each side then shows all that it
// did about those. So an error that both systems make is never on one side alone.

const isError = judgement => judgement.kind !== RIGHT;

/** Whether the other system goes wrong at the same gold, or with the same prediction. */
function isShared({ marks }, others) {
  return others.some(other => isError(other) && other.marks.some(mark => marks.includes(mark)));
}

const SHOWN = {
  behind: (own, other) => own.filter(judgement => isError(judgement) && !isShared(judgement, other)),
  ahead: (own, other) => SHOWN.behind(other, own),
  shared: (own, other) => [[own, other], [other, own]].flatMap(
    ([one, another]) => one.filter(judgement => isError(judgement) && isShared(judgement, another))),
  errors: (own, other) => [...own, ...other].filter(isError),
  all: (own, other) => [...own, ...other],
};

/** Without case or accents. */
function folded(text) {
  return text.toUpperCase().normalize("NFD").replace(/\p{M}/gu, "").replace(/\s/g, " ");
}

function isFound(passage, search) {
  passage.searched ??= folded(passage.text);
  return passage.searched.includes(search) || [passage.name, passage.source.id].some(id => folded(id) === search);
}

/** The passages to list, each with the judgements to show for each of the chosen systems. */
function select(passages, { systems, show, kind, label, search }) {
  const fits = judgement =>
    (!kind || judgement.kind === kind) && (!label || judgement.marks.some(mark => mark.label === label));
  const sought = folded(search.trim());

  return passages.filter(passage => !sought || isFound(passage, sought)).flatMap(passage => {
    const answers = systems.map(system => passage.answers[system]);
    const chosen = SHOWN[show](answers[0], answers[1] ?? []).filter(fits);
    const subjects = new Set(chosen.flatMap(judgement => judgement.marks));
    const sides = answers.map(own => own.filter(judgement => judgement.marks.some(mark => subjects.has(mark))));
    return chosen.length ? [{ passage, sides }] : [];
  });
}
