"""Stories of several steps, on real installs."""

import pytest

from real import lab

pytestmark = pytest.mark.full


def test_a_repair_survives_an_upgrade_and_an_uninstall(binary):
    script = """
        outline=$1
        look() {
          $ENV/bin/python -c pass 2>&1
          lists=$($ENV/bin/python -B -c "$0" 2> /dev/null || echo fails)
          $GPUREADY --python $ENV --json | /usr/bin/python3 -c "$outline" | xargs echo $lists
        }
        $GPUREADY fix --yes --python $ENV > /dev/null; look
        uv pip install -q -p $ENV 'tensorflow[and-cuda]==2.22.0'; look
        uv pip uninstall -q -p $ENV tensorflow; look
    """
    count = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"
    outline = """import json, sys
answer = json.load(sys.stdin)
print(json.dumps(answer["gpus_listed"]), *(each["code"] for each in answer["findings"]))
"""
    printed = lab.on_machine({"env": "tf221"}, binary, "bash", "-c", script, count, outline)
    assert printed.splitlines() == [
        "1 1",
        "1 1 hook-stale",
        "fails null framework-missing hook-stale",
    ]


def test_pytorch_beside_tensorflow_imports_after_fix_and_after_undo(binary):
    script = """
        for command in fix undo; do
          $GPUREADY $command --yes --python $ENV | grep -o 'would break torch' || true
          $ENV/bin/python -B -c 'import torch; print(torch.__version__[:4])'
        done
    """
    printed = lab.on_machine({"env": "tf219-torch"}, binary, "bash", "-ec", script)
    assert printed.splitlines()[-2:] == ["2.11", "2.11"] and "would break torch" in printed


def test_undo_needs_no_network_to_restore_every_byte(binary):
    script = """
        sums() (cd $ENV; find . -type f ! -name .lock -exec md5sum {} +; find .)
        uv pip install -q -p $ENV 'numpy>=2' 'nvidia-cudnn-cu12>9'
        echo '# patched' > patch; cat $SITE/numpy/version.py >> patch
        mv patch $SITE/numpy/version.py
        sums | sort > before
        $GPUREADY fix --yes --python $ENV | grep -o 'TensorFlow lists 1 GPU'
        unshare --net $GPUREADY undo --yes --python $ENV | tail -n 1
        sums | sort | diff before -
    """
    printed = lab.on_machine({"env": "tf216"}, binary, "bash", "-ec", script)
    assert printed.splitlines() == ["TensorFlow lists 1 GPU", "Undone."]
