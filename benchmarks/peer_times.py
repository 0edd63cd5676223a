"""Time the peers. This runs in their own environment, reads its jobs as JSON, and answers in JSON.

A job names a peer, enrolled files and probe files. Its answer is the mean seconds from a probe's file to
its template, and for one comparison.
"""

import io
import json
import sys
import time

import numpy as np
from PIL import Image


class Dlib:
    def __init__(self):
        import dlib
        import face_recognition_models as files

        self.detector = dlib.get_frontal_face_detector()
        self.predictor = dlib.shape_predictor(files.pose_predictor_five_point_model_location())
        self.network = dlib.face_recognition_model_v1(files.face_recognition_model_location())

    def template(self, picture):
        pixels = np.asarray(picture.convert("RGB"))
        for box in self.detector(pixels):
            return np.array(self.network.compute_face_descriptor(pixels, self.predictor(pixels, box)))
        return np.zeros(128)

    def compare(self, probe, enrolled):
        return np.linalg.norm(probe - enrolled)


class Nbis:
    def __init__(self):
        import nbis

        # Its quality measures are off: Polytrait's own cost next to nothing.
        off = dict.fromkeys(("get_center", "check_fingerprint", "compute_nfiq2"), False)
        self.extractor = nbis.new_nbis_extractor(nbis.NbisExtractorSettings(min_quality=0.0, ppi=None, **off))

    def template(self, picture):
        file = io.BytesIO()
        picture.convert("L").save(file, "PNG", compress_level=0)
        return self.extractor.extract_minutiae(file.getvalue())

    def compare(self, probe, enrolled):
        return probe.compare(enrolled)


class BobVein:
    """Maximum curvature and Miura's matching, on 96 x 96 pixels."""

    def __init__(self):
        from bob.bio.vein import algorithm, extractor

        self.extractor, self.matcher = extractor.MaximumCurvature(sigma=3), algorithm.MiuraMatch(ch=12, cw=12)

    def template(self, picture):
        pixels = np.array(picture.convert("L").resize((96, 96)), float)
        return self.extractor((pixels, np.full(pixels.shape, True)))

    def compare(self, probe, enrolled):
        return self.matcher.score(enrolled, probe)


def measure(peer, enrolled, probes):
    peer = {"dlib": Dlib, "NBIS": Nbis, "bob.bio.vein": BobVein}[peer]()
    gallery = [peer.template(Image.open(path)) for path in enrolled]
    started = time.perf_counter()
    templates = [peer.template(Image.open(path)) for path in probes]
    extracted = time.perf_counter()
    scores = [peer.compare(probe, template) for probe in templates for template in gallery]
    return (extracted - started) / len(probes), (time.perf_counter() - extracted) / len(scores)


if __name__ == "__main__":
    print(json.dumps([measure(*job) for job in json.load(sys.stdin)]))
