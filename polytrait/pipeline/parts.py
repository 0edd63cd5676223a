"""The extractors and scorers that a recipe can name. Each is loaded when it is first asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Any

from polytrait.matchers.base import Matcher, Scorer
from polytrait.pipeline.network_scorer import NetworkScorer

OWN = "own"  # as a scorer: the one that comes with the extractor
ANY_FACE = "face"  # as an extractor: the first of `_FACE_MODELS` whose weights can be had

_MATCHERS = {
    "face-sface": "faces.embedding:SFACE",
    "face-dlib": "faces.embedding:DLIB",
    "face-weight-free": "faces.weight_free:WEIGHT_FREE",
    "iris-code": "eyes:IRIS",
    "eye-code": "eyes:EYE",
    "minutiae": "pairing:FINGER",
    "strokes": "handwriting:HANDWRITING",
    "palm-code": "hands:PALM",
    "gait-edges": "gait:GAIT",
    "vein-code": "hands:VEIN",
    **{
        f"{name}-pixels": f"pixels:{name.upper()}_PIXELS"
        for name in ("face", "iris", "eye", "finger", "handwriting", "palm", "gait", "vein")
    },
}
_FACE_MODELS = "face-sface", "face-dlib"
WEIGHT_FREE = "face-weight-free"

EXTRACTORS = (ANY_FACE, *_MATCHERS)

# The paper's five. Each takes the recipe's options.
SCORERS: dict[str, Callable[[Mapping[str, Any]], Scorer[Any]]] = {
    "oca-rbfn": partial(NetworkScorer, "OCA"),
    "moca-rbfn": partial(NetworkScorer, "MOCA"),
    "hbc-rbfn": partial(NetworkScorer, "HBC"),
    "som-rbfn": partial(NetworkScorer, "SOM"),
    "malsburg-bpn": partial(NetworkScorer, "Malsburg"),
}


def matcher(extractor: str) -> Matcher:
    found: Matcher = resolve_name(
        f"polytrait.matchers.{_MATCHERS[WEIGHT_FREE if extractor == ANY_FACE else extractor]}"
    )
    return found


def choose_face_model() -> tuple[str, list[str]]:
    """The extractor that `ANY_FACE` stands for here, and a warning if that is the weight-free one."""
    from polytrait.matchers.faces import embedding
    from polytrait.matchers.faces.weights import VARIABLE, MissingWeightsError, at_hand, obtain

    models = {
        name: model.files
        for name in _FACE_MODELS
        if isinstance(model := matcher(name).extractor, embedding.Embedding)
    }
    if found := next((name for name, files in models.items() if at_hand(files)), None):
        return found, []
    try:
        obtain(models[_FACE_MODELS[0]])
    except MissingWeightsError as error:
        return WEIGHT_FREE, [
            f"No face weights: {error}. Faces use the weight-free matcher, which suits only portraits that "
            f"are framed alike. To change that, put a model in {VARIABLE} and train from the gallery."
        ]
    return _FACE_MODELS[0], []
