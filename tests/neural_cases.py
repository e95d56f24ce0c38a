"""A few documents, and neural systems that are set up to learn them by heart."""

from helpers import linked

from scorer.metrics import METRICS
from systems import registry

BACILLUS = linked("estudios negativos para bacilo", ("negativos", "estudios"), ("negativos", "bacilo"))
FEW = [
    BACILLUS,
    linked("El PSA subió de 4 ng/ml a 9 ng/ml.", ("4 ng/ml", "PSA"), ("9 ng/ml", "PSA"), id="2"),
    linked("Urea 44 mg/dl, creatinina 1,3 mg/dl.", ("44 mg/dl", "Urea"), ("1,3 mg/dl", "creatinina"), id="3"),
    linked("Recibe aspirina 300 mg.", id="4"),
]


def neural_system(name, encoder, workspace=None, **settings):
    own = {"marker": {"augment": False}, "joint": {"digit_share": 1, "frozen_layers": 0}}.get(name, {})
    settings = {"encoder": encoder, "epochs": 60, "learning_rate": 4e-3} | own | settings
    return registry.find(name).create(settings, 0, workspace)


def strict_f1(system, documents, metric="testlink"):
    metric = METRICS[metric]
    predicted = system.predict([document.without_gold() for document in documents])
    return metric.scores(metric.total(metric.count(documents, predicted).values()), strict=True).f1
