"""A tiny task of relations between concepts, across sentences and with a composite mention."""

from helpers import write

CONCEPTS = """\
{0}|t|Litio y temblor {0}.
{0}|a|Hubo daño de hígado y riñón. Luego siguió el temblor.
{0}\t0\t5\tLitio\tChemical\tD1
{0}\t8\t15\ttemblor\tDisease\tD2
{0}\t32\t46\thígado y riñón\tDisease\tD3|D4
{0}\t64\t71\ttemblor\tDisease\tD2
{0}\tCID\tD1\tD3
{0}\tCID\tD1\tD4

"""


def concept_task(more=""):
    write("train.txt", CONCEPTS.format(1).replace("Luego", "Antes").replace("Hubo", "Tuvo"))
    write("dev.txt", CONCEPTS.format(2))
    return write("t.toml", f'train = {{ path = "train.txt", whole = true }}\ndev = "dev.txt"\n{more}')
