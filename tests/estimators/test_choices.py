from typing import get_args

from phytospec.models.networks import NetName
from phytospec.nn.catalogue import NAMES


def test_the_typed_names_are_those_of_the_catalogue():
    assert get_args(NetName.__value__) == NAMES
