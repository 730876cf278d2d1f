import pytest

from rgbz.errors import UserError
from rgbz.extras import require


def test_a_missing_extra_is_named_with_its_install_command():
    with pytest.raises(UserError, match=r'needs no_such_module.*pip install "rgbz\[label\]"'):
        require("no_such_module", extra="label")
