"""Identify a person from images of up to nine biometric traits."""

from importlib import import_module
from typing import TYPE_CHECKING

from polytrait.version import __version__ as __version__

if TYPE_CHECKING:
    from polytrait.cluster import on_cluster as on_cluster
    from polytrait.datasets.cohort import cohort as cohort
    from polytrait.datasets.samples import Encoded as Encoded
    from polytrait.datasets.synthetic.generator import draw as draw
    from polytrait.datasets.synthetic.generator import synthesise as synthesise
    from polytrait.errors import EnrolmentError as EnrolmentError
    from polytrait.errors import PolytraitError as PolytraitError
    from polytrait.fusion.base import Method as Method
    from polytrait.fusion.features import fuse_features as fuse_features
    from polytrait.pipeline.answers import Answer as Answer
    from polytrait.pipeline.assessment import assess as assess
    from polytrait.pipeline.demonstration import demo as demo
    from polytrait.pipeline.description import info as info
    from polytrait.pipeline.description import people as people
    from polytrait.pipeline.enrolment import create as create
    from polytrait.pipeline.enrolment import enroll as enroll
    from polytrait.pipeline.enrolment import remove as remove
    from polytrait.pipeline.evaluation import evaluate as evaluate
    from polytrait.pipeline.identification import Gallery as Gallery
    from polytrait.pipeline.identification import identify as identify
    from polytrait.pipeline.identification import verify as verify
    from polytrait.pipeline.inspection import inspect as inspect
    from polytrait.pipeline.pictures import features as features
    from polytrait.pipeline.pictures import merge_mosaic as merge_mosaic
    from polytrait.pipeline.pictures import merge_spectra as merge_spectra
    from polytrait.pipeline.reproduction import reproduce as reproduce
    from polytrait.pipeline.spoofing import check_liveness as check_liveness
    from polytrait.pipeline.spoofing import compare_ensembles as compare_ensembles
    from polytrait.pipeline.spoofing import evaluate_liveness as evaluate_liveness
    from polytrait.pipeline.spoofing import train_liveness as train_liveness
    from polytrait.pipeline.training import train as train
    from polytrait.pipeline.workbench import compare_methods as compare_methods
    from polytrait.pipeline.workbench import fuse as fuse
    from polytrait.pipeline.workbench import metrics as metrics
    from polytrait.reports.results import Results as Results
    from polytrait.reports.score_charts import draw_metrics as draw_metrics
    from polytrait.scores.files import read_scores as read_scores
    from polytrait.scores.files import write_scores as write_scores
    from polytrait.scores.metrics import Metrics as Metrics
    from polytrait.scores.sets import ScoreSet as ScoreSet
    from polytrait.traits import TRAITS as TRAITS
    from polytrait.web.server import serve as serve
    from polytrait.work import show_progress as show_progress
else:
    # Each name is imported on first use, so that `polytrait --help` loads none of the science.
    _HOMES = {
        "cohort": "datasets.cohort",
        "draw": "datasets.synthetic.generator",
        "synthesise": "datasets.synthetic.generator",
        "PolytraitError": "errors",
        "EnrolmentError": "errors",
        "Answer": "pipeline.answers",
        "demo": "pipeline.demonstration",
        "info": "pipeline.description",
        "evaluate": "pipeline.evaluation",
        "Gallery": "pipeline.identification",
        "identify": "pipeline.identification",
        "verify": "pipeline.identification",
        "enroll": "pipeline.enrolment",
        "remove": "pipeline.enrolment",
        "inspect": "pipeline.inspection",
        "reproduce": "pipeline.reproduction",
        "train": "pipeline.training",
        "Results": "reports.results",
        "fuse": "pipeline.workbench",
        "compare_methods": "pipeline.workbench",
        "metrics": "pipeline.workbench",
        "Metrics": "scores.metrics",
        "ScoreSet": "scores.sets",
        "read_scores": "scores.files",
        "write_scores": "scores.files",
        "draw_metrics": "reports.score_charts",
        "fuse_features": "fusion.features",
        "train_liveness": "pipeline.spoofing",
        "evaluate_liveness": "pipeline.spoofing",
        "check_liveness": "pipeline.spoofing",
        "compare_ensembles": "pipeline.spoofing",
        "merge_mosaic": "pipeline.pictures",
        "merge_spectra": "pipeline.pictures",
        "features": "pipeline.pictures",
        "on_cluster": "cluster",
        "Encoded": "datasets.samples",
        "create": "pipeline.enrolment",
        "assess": "pipeline.assessment",
        "people": "pipeline.description",
        "serve": "web.server",
        "Method": "fusion.base",
        "TRAITS": "traits",
        "show_progress": "work",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'polytrait' has no attribute {name!r}")
        return getattr(import_module(f"polytrait.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
