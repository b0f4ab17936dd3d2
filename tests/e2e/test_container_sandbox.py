import json

import pytest

from tests.sandbox import guards
from tests.sandbox.test_guards import assert_table_holds

pytestmark = pytest.mark.xdist_group("image")


@pytest.mark.parametrize("user", ["0:0", "65534:65534"])
def test_the_guards_hold_in_the_image(image, user):
    python = image.entrypoint[0]
    mount = f"--volume={guards.__file__}:/guards.py:ro"
    printed = image.buildah(
        "run", "--network=host", f"--user={user}", mount, image.container, "--", python, "/guards.py"
    )
    table = json.loads(printed)
    assert_table_holds(table)
    assert table["missing"] == ["node"]
