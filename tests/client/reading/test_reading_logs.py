"""Which pods' logs are read, and how they are shown. There is no kubelet here: tests/e2e reads real ones."""

import pytest

from pipefit.cli.commands.logs import shown_line
from pipefit.client import logs
from pipefit.client.errors import UnreachableError
from pipefit.client.logs import LogLine, follow_logs, read_logs
from tests.results.readings import run_of

EXECUTOR_LINE = 'time=2026-01-01T00:00:00.884Z level=INFO msg="sub-process exited" argo=true error=<nil>'
ABSENT_COUNTER = (
    'time=2026-01-01T00:00:00.354Z level=ERROR msg="cannot save parameter, does not exist" argo=true '
    'src=/sys/fs/cgroup/cpu.stat error="open /sys/fs/cgroup/cpu.stat: no such file or directory"'
)


class StandInKubelet:
    """Answers each request for a log with the next of `streams`. The pod has ended before the last one."""

    def __init__(self, *streams):
        self.streams, self.asked = list(streams), []

    def path(self, kind, name, namespace):
        return name

    def get(self, path):
        return {"status": {"phase": "Running" if self.streams[1:] else "Succeeded"}}

    def lines(self, path, query, patience):
        self.asked.append(dict(query))
        for second in self.streams.pop(0):
            if second == "cut":
                raise UnreachableError("connection reset")
            yield f"2026-01-01T00:00:0{second}.000000000Z line {second}".encode()
            yield f"2026-01-01T00:00:0{second}.500000000Z {EXECUTOR_LINE}".encode()
            yield f"2026-01-01T00:00:0{second}.600000000Z {ABSENT_COUNTER}".encode()


def test_following_resumes_after_a_cut_and_repeats_no_line(monkeypatch):
    monkeypatch.setattr(logs, "_RETRY_SECONDS", 0.01)
    kubelet = StandInKubelet([1, 2, "cut"], [2, 3], [3, 4])
    lines = follow_logs(kubelet, [run_of("single")], "train", tail=None)
    assert [line.text for line in lines] == ["line 1", "line 2", "line 3", "line 4"]
    assert kubelet.asked[1]["sinceTime"] == "2026-01-01T00:00:02Z"


@pytest.mark.parametrize(("tail", "seconds"), [(0, [4]), (2, [2, 3, 4])])
def test_a_tail_counts_only_the_steps_own_lines(tail, seconds):
    lines = follow_logs(StandInKubelet([1, 2, 3], [3, 4]), [run_of("single")], "train", tail)
    assert [line.text for line in lines] == [f"line {second}" for second in seconds]


def test_the_executors_error_about_a_file_of_the_steps_own_is_kept():
    assert not logs._EXECUTOR_LINE.match(ABSENT_COUNTER.replace("/sys/fs/cgroup", "/tmp"))


def test_a_container_set_is_read_member_by_member():
    kubelet = StandInKubelet([1], [1])
    assert [line.step for line in read_logs(kubelet, run_of("container-set"), "pair", None)] == [
        "pair/fetch",
        "pair/main",
    ]
    assert [query["container"] for query in kubelet.asked] == ["fetch", "main"]


@pytest.mark.parametrize("flags", [(), ("-f",)])
def test_a_missing_log_is_explained(pipefit, recorded, flags):
    recorded.finished("failure", name="a")
    assert "is gone, and its log with it" in pipefit("logs", "a", "train", *flags).error
    assert "it was skipped" in pipefit("logs", "a", "report", *flags).error
    assert 'did you mean "train"' in pipefit("logs", "a", "trian", *flags).error


def test_control_characters_stay_only_with_raw():
    line = LogLine("each(0:\x07)", "\x1b[32m10%\r20%\x1b[0m\ta\x1b]0;title\x07\r")
    assert shown_line(line, prefixed=False, raw=False) == "10%\n20%\ta\\x1b]0;title\\x07\n"
    assert shown_line(line, prefixed=True, raw=True) == f"each(0:\\x07): {line.text}\n"


def test_the_address_of_an_archived_log_is_given_once_the_pod_is_gone(recorded, pipefit):
    result = pipefit("logs", recorded.finished("archived-logs").name)
    assert "is gone; Argo archived its log at s3://artifacts/" in result.err
    assert result.err.endswith("/main.log\n")
