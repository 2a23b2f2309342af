import pytest

from real import lab
from real.observe import COUNT_GPUS


@pytest.mark.ci
def test_an_image_repaired_with_no_gpu_lists_one_elsewhere(binary):
    repair = """
        "$GPUREADY" fix --yes --python "$ENV" --target gpu=8.9,driver=550.54 >&2
        tar -cC /run/changes "${ENV#/}" | base64 -w0
    """
    layer = lab.on_machine({"env": "tf221", "machine": "no-gpu"}, binary, "bash", "-ec", repair)
    count = """
        "$ENV/bin/python" -c "$1"
        base64 -d <<< "$2" | tar -xC /
        "$ENV/bin/python" -c "$1"
    """
    listed = lab.on_machine({"env": "tf221"}, binary, "bash", "-ec", count, "-", COUNT_GPUS, layer)
    assert listed.split() == ["0", "1"]
