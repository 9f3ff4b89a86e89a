import contextlib
import http.client
import signal
import socket
import time
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from tests.support.commands import wait_until
from tests.support.host import Host


def scrape(host):
    """Each sample's value, by its name and the values of its labels."""
    url = urlsplit(host.process.logged("listening")["metrics"])
    with contextlib.closing(http.client.HTTPConnection(url.netloc)) as connection:
        connection.request("GET", url.path)
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {
        " ".join([s.name.removeprefix("barpoint_"), *s.labels.values()]): s.value for s in samples
    }


def wait_for_figures(host, wanted):
    wait_until(lambda: wanted.items() <= scrape(host).items(), f"the metrics {wanted}")


def test_the_metrics_count_what_this_process_has_refereed(shell, connect):
    with contextlib.closing(Host(shell)) as old:
        assert old.process.logged("listening")["metrics"] is None
        _, first, second = old.begin(connect)
        first.answer(first.next_prompt())
        second.next_prompt()
        old.process.popen.terminate()
        old.process.wait()

    with contextlib.closing(Host(shell, "--metrics", "127.0.0.1:0")) as host:
        first, second = (connect(host.address, bot.welcome.name) for bot in (first, second))
        second.answer(second.next_prompt())
        wait_for_figures(host, {"matches": 1, "streams": 2, "decisions_total": 1, "paused": 0})

        first.answer(first.next_prompt(), action="resign")
        first.play_out()
        second.close()
        wait_for_figures(host, {"matches": 0, "streams": 1, "decisions_total": 2})
        figures = scrape(host)
        assert (figures["endings_total resigned"], figures["endings_total timeout"]) == (1, 0)
        assert figures["commit_seconds_count"] >= 3

        host.process.popen.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        host.process.popen.send_signal(signal.SIGCONT)
        wait_until(lambda: scrape(host)["stall_seconds_sum"] > figures["stall_seconds_sum"] + 0.2)
        wait_until(lambda: scrape(host)["lost_seconds_total"] > figures["lost_seconds_total"] + 0.2)


def test_a_taken_metrics_port_is_refused_before_a_database_is_made(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = shell.run("serve", "--listen", "127.0.0.1:0", "--metrics", address, status=2)
    assert done.stderr.endswith("choose another with --metrics\n")
    assert not (shell.folder / "barpoint.db").exists()
