import pytest

from seawall.errors import InputError
from seawall.simulation.traces.reading import read_trace


@pytest.fixture
def read(tmp_path):
    """Read a file of these lines."""

    def read(*lines, **options):
        path = tmp_path / "history.csv"
        path.write_bytes("\n".join(lines).encode())
        return read_trace(path, **options)

    return read


@pytest.fixture
def refusal(read):
    """The message for a file of these lines, from its name on."""

    def refusal(*lines, **options):
        with pytest.raises(InputError) as caught:
            read(*lines, **options)
        return str(caught.value).rpartition("history.csv")[2]

    return refusal
