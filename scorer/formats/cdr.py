"""PubTator as the scorer of BioCreative V CDR takes it, which reads mentions and ids to the letter."""

import re

from scorer.documents import Entity
from scorer.formats.pubtator_lines import TEXT_MARK, MentionLine, Parser
from scorer.metrics.cdr import CHEMICAL, DISEASE, INDUCES
from scorer.problems import Official, quoted

_TYPES = {label.lower(): label for label in (CHEMICAL, DISEASE)}
_PLAIN_MENTION = re.compile(
    rf"(\w+)\t([0-9]{{1,12}})\t([0-9]{{1,12}})\t([^\t|]*)\t({CHEMICAL}|{DISEASE})\t([\w:-]+)"
)


class CdrParser(Parser):
    """Rewrites a mention or a relation as it was meant, and reports that where the scorer would differ."""

    def take(self, number: int, line: str) -> None:
        if plain := _PLAIN_MENTION.fullmatch(line):  # nearly every line
            id, start, end, quote, label, concept = plain.groups()
            span = int(start), int(end)
            if id in self.drafts and span[0] <= span[1]:
                entity = Entity(label, (span,), None, (concept,))
                self.drafts[id].mentions.append(MentionLine(number, entity, quote))
                return
        super().take(number, line)

    def _take_other(self, number: int, line: str, columns: list[str]) -> None:
        cells = [cell.strip() for cell in (columns if len(columns) > 1 else line.split())]
        cells = self._without_doubled_tabs(cells)
        second = cells[1] if cells[1:] else ""
        is_relation = second.upper() == INDUCES
        if is_relation:
            meant = self._relation(cells)
        elif second.isdigit() and len(columns) > 1:
            meant = self._mention(cells)
        else:
            super()._take_other(number, line, columns)
            return
        if meant is None:
            shape = (
                "ID, CID, CHEMICAL and DISEASE" if is_relation else "ID, START, END, TEXT, TYPE and CONCEPT"
            )
            self.log.refuse(number, f"cannot read {quoted(line)}. Expected {shape} with tabs between.")
            return
        # The scorer never looks at a mention's text, and trims its ids.
        seen = [cell.strip() if n in (3, 5) and not is_relation else cell for n, cell in enumerate(columns)]
        counted = 4 if is_relation else 6
        if TEXT_MARK.search(line):
            self.log.repair(number, "'|t|' or '|a|' hides this line. Remove it.", Official.MISREADS)
        elif meant[:counted] != seen[:counted]:
            cause = f"the line is not written plainly. Write {quoted(chr(9).join(meant), 120)}."
            self.log.repair(number, cause, Official.STOPS if len(columns) == 1 else Official.MISREADS)
        super()._take_other(number, line, meant)

    def _relation(self, cells: list[str]) -> list[str] | None:
        ids = list(filter(None, cells[2:]))
        return [self._id(cells[0]), INDUCES, *ids] if len(ids) >= 2 else None

    def _mention(self, cells: list[str]) -> list[str] | None:
        filled = list(filter(None, cells))
        if len(filled) > 4 and filled[4].lower() in _TYPES and cells[4].lower() not in _TYPES:
            cells = filled  # a doubled tab
        if len(cells) < 5 or not cells[2].isdigit():
            return None
        id, start, end, quote, label, *more = cells
        ids = ["|".join(map(str.strip, column.replace(",", "|").split("|"))) for column in more[:1]]
        return [self._id(id), start, end, quote, _TYPES.get(label.lower(), label), *ids, *more[1:]]
