import pytest

from polytrait.work import run_all, show_progress


@pytest.mark.parametrize("on", ["caller", "threads", "processes"])
def test_results_keep_their_order(on):
    assert list(run_all(abs, range(-20, 0), "", on=on)) == list(range(20, 0, -1))


def test_progress_is_shown_only_on_request_and_only_on_standard_error(capsys):
    list(run_all(abs, [1, 2], "Counting"))
    assert capsys.readouterr() == ("", "")
    with show_progress():
        list(run_all(abs, [1, 2], "Counting"))
    out, err = capsys.readouterr()
    assert not out
    assert "Counting" in err
