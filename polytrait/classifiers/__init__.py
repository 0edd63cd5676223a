"""Clustering layers, networks and adaptive ensembles, as scikit-learn estimators."""

from polytrait.classifiers.bpn import MalsburgBPN
from polytrait.classifiers.ensembles import ABagging, AStacking
from polytrait.classifiers.hbc import HBC
from polytrait.classifiers.malsburg import Malsburg
from polytrait.classifiers.oca import MOCA, OCA
from polytrait.classifiers.rbfn import RBFN
from polytrait.classifiers.som import SOM

__all__ = ["HBC", "MOCA", "OCA", "RBFN", "SOM", "ABagging", "AStacking", "Malsburg", "MalsburgBPN"]
