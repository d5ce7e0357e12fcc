import errno
import os
import signal

import pytest

from yukawalab import InputError, YukawalabError
from yukawalab.workflow.outputs import replacing

TABLE = "m_miss,p_t,p_l,p_max,n_charged,y12,y23,m_jj\n98,45,-12,14,24,0.52,0.004,123\n"


def write(path, text, **options):
    with replacing(path, **options) as draft:
        draft.write_text(text)


def test_only_our_own_unchanged_file_is_replaced(tmp_path):
    path = tmp_path / "scores.csv"
    write(path, "first")
    write(path, "second")
    path.write_text("second, with my notes")
    with pytest.raises(InputError, match="--overwrite"):
        write(path, "third")
    assert path.read_text() == "second, with my notes"
    write(path, "third", overwrite=True)
    assert path.read_text() == "third"


def test_a_forgotten_output_name_costs_no_input(tmp_path, command):
    files = [tmp_path / name for name in ("a.csv", "b.csv")]
    for path in files:
        path.write_text(TABLE)
    status, _, errors = command("features", "--study", "dijet-paper", "-o", *files)
    assert (status, files[0].read_text()) == (2, TABLE)
    assert "a.csv exists" in errors
    assert command("features", "--study", "dijet-paper", "--overwrite", "-o", *files)[0] == 0
    assert "status" in files[0].read_text()


def test_a_failed_write_names_the_file(tmp_path):
    with pytest.raises(YukawalabError, match=r"cannot write .*out\.csv: No space"), replacing(tmp_path / "out.csv"):
        raise OSError(errno.ENOSPC, "Error writing bytes to file")
    (tmp_path / "file").touch()
    with pytest.raises(YukawalabError, match=r"cannot write .*file/out\.csv"):
        write(tmp_path / "file/out.csv", "")


def test_sigterm_leaves_no_unfinished_file(tmp_path):
    def terminated():
        with replacing(tmp_path / "out.csv") as draft:
            draft.write_text("half")
            os.kill(os.getpid(), signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        terminated()
    assert list(tmp_path.iterdir()) == []
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_failure_leaves_the_earlier_output(tmp_path):
    def failing():
        with replacing(tmp_path / "out.csv") as draft:
            draft.write_text("half")
            raise InputError("broken")

    write(tmp_path / "out.csv", "earlier")
    with pytest.raises(InputError, match="broken"):
        failing()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
