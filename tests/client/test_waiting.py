"""Waiting follows a run by watch, and ends with its result, a timeout or a clear error."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import typer
from typer.testing import CliRunner

from pipefit import Client, ClusterError, WaitTimeout
from pipefit.cli.options.cluster import Timeout
from tests.harness.kube import eventually
from tests.harness.proxy import Proxy


def test_a_timeout_says_how_the_run_stands(client, kube, pipeline):
    run = client.submit(pipeline)
    kube.wait_for_phase(run.name, client.namespace, "Submitted")
    with pytest.raises(WaitTimeout, match=r"after 0.2s; it is Submitted \(WaitingForArgo\)") as caught:
        client.wait(run, timeout=0.2)
    assert caught.value.run.phase == "Submitted"


def test_deleting_the_run_ends_the_wait(client, pipeline):
    run = client.submit(pipeline)
    states = client.watch(run, timeout=30)
    next(states)
    client.delete(run)
    with pytest.raises(ClusterError, match="was deleted before it finished"):
        list(states)


def test_a_wait_outlasts_an_expired_watch_and_an_outage(control_plane, client, recorded, login_with):
    login_with(sizedruns="get list watch")
    run = recorded.submit("success")
    with Proxy(control_plane) as proxy, ThreadPoolExecutor() as pool:
        login = control_plane.account_kubeconfig("default", client.namespace, proxy.server)
        waiting = pool.submit(Client(kubeconfig=login).wait, run, 60)
        eventually(lambda: proxy.seen("WATCH", "sizedruns", 200))
        outage = proxy.inject("GET", "sizedruns", 503, times=2)
        eventually(lambda: proxy.expire_watches() or outage.hits)
        eventually(lambda: len(proxy.seen("WATCH", "sizedruns", 200)) > 1)
        recorded.play(run, "success")
        assert waiting.result().succeeded and outage.hits == 2


def test_after_a_rerun_the_old_result_is_not_taken_for_the_new(client, recorded):
    run = client.rerun(recorded.finished("failure"))
    assert not run.finished
    recorded.play(run, "success")
    run = client.wait(run, timeout=30)
    assert (run.attempt, run.phase) == (2, "Succeeded")


@pytest.mark.parametrize(
    ("scenario", "status", "last_line"),
    [("success", 0, "run a: Succeeded"), ("failure", 1, 'error: run a: Failed (StepFailed): step "train"')],
)
def test_submit_wait_exits_with_the_runs_result(pipefit, recorded, pipeline, scenario, status, last_line):
    with ThreadPoolExecutor() as pool:
        pool.submit(recorded.play, "a", scenario)
        result = pipefit("submit", pipeline, "--name", "a", "--wait", "--timeout", "1m")

    lines = result.err.splitlines()
    assert (result.status, result.out) == (status, "a\n")
    assert "step load: Succeeded" in lines and lines[-1].startswith(last_line)
    assert len(set(lines)) == len(lines) and "\x1b" not in result.err


def test_a_terminal_gets_a_live_tree(pipefit, recorded, pipeline):
    arguments = ("submit", pipeline, "--name", "a", "--timeout", "1m")
    result = pipefit.on_terminal(*arguments, meanwhile=lambda: recorded.play("a", "success"))
    hide_cursor, green = "\x1b[?25l", "\x1b[32m"
    assert result.status == 0 and hide_cursor in result.out and f"{green}Succeeded" in result.out


def test_interrupting_the_wait_leaves_the_run_going(pipefit, client, pipeline):
    # A shell starts its background jobs with this signal ignored, and children inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pipefit.start("submit", pipeline, "--name", "a", "--timeout", "1m") as process:
        signal.signal(signal.SIGINT, before)
        next(line for line in process.stderr if "WaitingForArgo" in line)
        process.send_signal(signal.SIGINT)
        assert "run a goes on" in process.stderr.read()
    assert process.returncode == 130 and "cancel" not in client.get("a").spec


def test_the_commands_timeout_is_a_failure(pipefit, pipeline):
    result = pipefit("submit", pipeline, "--timeout", "0.1s")
    assert result.status == 1 and "has not finished after 0.1s" in result.err
    assert "write it like 90s" in pipefit("submit", pipeline, "--timeout", "soon").err


def timeout_of(text):
    def command(timeout: Timeout = None):
        print(timeout)

    (app := typer.Typer(rich_markup_mode=None)).command()(command)
    return CliRunner().invoke(app, [f"--timeout={text}"]).output


@pytest.mark.parametrize(
    ("text", "seconds"),
    {"500ms": 0.5, "1.5h": 5400, "90": 90, "0": 0, "0.25": 0.25, "1m30": 90, "1h2m3.5s": 3723.5}.items(),
)
def test_a_timeout_is_a_duration_or_seconds(text, seconds):
    assert float(timeout_of(text)) == seconds


@pytest.mark.parametrize("text", ["", "-5s", "5 s", "1.2.3", "h", "5x", "nan", "1e3", "9" * 30])
def test_any_other_timeout_is_refused(text):
    assert f'"{text}" is not a duration; write it like 90s' in timeout_of(text)
