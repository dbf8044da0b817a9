from contextlib import ExitStack

from arena import log
from arena.model.notice import Notice
from arena.runner.recorder import recording
from arena.standings.of_event import stored_schedule
from arena.storage import store as stores
from tests.helpers import arena, sample, write_event


def test_a_warning_from_the_start_of_a_run_is_not_given_again_in_other_detail(tmp_path):
    out, said = tmp_path / "out", []
    arena("run", write_event(tmp_path, [sample("a"), sample("b")]), "--out", out)
    with stores.writing(out) as store, ExitStack() as exits, log.shown_by(said.append):
        recorder = exits.enter_context(recording(store, stored_schedule(store)))
        recorder.warn(first := Notice("", "Bots could read files.", "Those of a."))
        recorder.warn_once(first._replace(detail="Those of a and b."))
        assert (store.notices, len(said)) == ([first], 1)
