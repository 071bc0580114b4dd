# Written by `pertinent export` from a specification. Change that, and export again.
# Hypothesis, uniformity: a class that is right on one test of a purpose is right on all.

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "class"))

from parcel import Parcel


def test_seal_postage():
    """seal ... postage"""
    parcel = Parcel()
    parcel.add(9)
    parcel.seal()
    assert parcel.postage() == 490
