"""Fusion before matching, of templates that are vectors of fixed length."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from polytrait.arrays import Array, unit
from polytrait.errors import PolytraitError


def fuse_features(
    parts: Sequence[Array],
    *,
    weights: Sequence[float] | None = None,
    how: Literal["concatenate", "average"] = "concatenate",
) -> Array:
    """One vector of unit length from several; or, from (samples, features) arrays, one for each row.

    Each part is first brought to unit length, so that only its weight sets its say.

    Args:
        how: `concatenate` suits unlike templates. The cosine of two results is then the weighted mean of
            their parts' cosines. `average` suits templates of one kind, such as of two pictures of a face.
    """
    vectors = [np.asarray(part, float) for part in parts]
    shares = np.ones(len(vectors)) if weights is None else np.asarray(weights, float)
    if how not in {"concatenate", "average"}:
        raise PolytraitError(f"how is {how!r}, and must be concatenate or average")
    if shares.shape != (len(vectors),) or not shares.sum() > 0 or shares.min() < 0:
        raise PolytraitError("give at least one part, and a weight for each that is not negative")
    shapes = [vector.shape for vector in vectors]
    if () in shapes or len({shape if how == "average" else shape[:-1] for shape in shapes}) > 1:
        raise PolytraitError(f"cannot {how} parts of the shapes {', '.join(map(str, shapes))}")
    weighed = zip(shares, map(unit, vectors), strict=True)
    if how == "average":
        return unit(np.sum([share * vector for share, vector in weighed], axis=0))
    return unit(np.concatenate([np.sqrt(share) * vector for share, vector in weighed], axis=-1))
