import sys

import pytest

from benchmarks import upload


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads memory from /proc.")
def test_an_upload_outlives_its_server_and_is_never_held_in_memory():
    result = upload.main(128)

    assert (result["resumed_at_mb"], result["verified"]) == (64, True)
    assert result["memory_growth_mb"] < 64
