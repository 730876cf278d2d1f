import subprocess
import sys

import pytest

from rgbz.errors import UserError
from rgbz.extras import require


def test_a_missing_extra_is_named_with_its_install_command():
    with pytest.raises(UserError, match=r'needs no_such_module.*pip install -e "\.\[label\]"'):
        require("no_such_module", extra="label")


def test_torchmetrics_can_be_imported_without_transformers():
    script = (
        "import sys, rgbz.extras; rgbz.extras.import_torchmetrics_alone();"
        "print([name in sys.modules for name in ('torchmetrics', 'transformers')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[True, False]"
