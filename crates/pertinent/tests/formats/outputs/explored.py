# Written by `pertinent explore`. It asserts what the class did then, be that right or wrong.

import pytest

from parcel import Parcel


@pytest.fixture(autouse=True, scope="module")
def scratch_folder(tmp_path_factory):
    """The arguments are invented, and may name files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("explored"))
        yield


def test_parcel_returns():
    """Parcel returns"""
    parcel1 = Parcel()
    assert parcel1.weight == 0


def test_add_returns():
    """add returns"""
    parcel1 = Parcel()
    parcel1.add(490)
    assert parcel1.weight == 490


def test_add_returns_2():
    """add returns"""
    parcel1 = Parcel()
    parcel1.add(490)
    parcel1.add(489)
    assert parcel1.weight == 979


def test_add_raises():
    """add raises"""
    parcel1 = Parcel()
    parcel1.add(490)
    parcel1.add(489)
    parcel1.add(4)
    parcel1.add(490)
    parcel1.seal()
    with pytest.raises(ValueError):
        parcel1.add(1)


def test_postage_raises():
    """postage raises"""
    parcel1 = Parcel()
    with pytest.raises(ValueError):
        parcel1.postage()


def test_seal_returns():
    """seal returns"""
    parcel1 = Parcel()
    parcel1.add(490)
    parcel1.add(489)
    parcel1.add(4)
    parcel1.add(490)
    parcel1.seal()
    assert parcel1.weight == 1473
