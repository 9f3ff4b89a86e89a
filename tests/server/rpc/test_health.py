"""What health says of a referee that plays, but too slowly for its clocks."""

from types import SimpleNamespace

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse, HealthListRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from barpoint_client.channel import Endpoint
from barpoint_server.cli.commands.health import command as health
from tests.support.commands import PATIENCE
from tests.support.host import refused
from tests.support.local_referee import LocalReferee


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


@pytest.fixture
def stub(referee):
    with Endpoint(referee.address).channel() as channel:
        yield HealthStub(channel)


def watch(stub, service):
    reports = stub.Watch(HealthCheckRequest(service=service), PATIENCE)
    return (HealthCheckResponse.ServingStatus.Name(report.status) for report in reports)


def test_an_overloaded_referee_serves_and_its_clocks_do_not(referee, stub, monkeypatch, capsys):
    clocks = watch(stub, "clocks")
    assert next(clocks) == "SERVING"
    health(referee.address)
    assert capsys.readouterr() == ("SERVING\n", "")

    with monkeypatch.context() as patch:
        patch.setattr(referee.core, "overload", SimpleNamespace(report="the clocks stood still"))
        assert next(clocks) == "NOT_SERVING"
        health(referee.address)
    printed = capsys.readouterr()
    assert printed.out == "SERVING\n"
    assert "clocks: NOT_SERVING. The referee is overloaded" in printed.err
    assert next(clocks) == "SERVING"


def test_a_watcher_is_told_that_the_referee_is_stopping(referee, stub):
    liveness = watch(stub, "liveness")
    assert next(liveness) == "SERVING"
    referee.stop()
    assert next(liveness) == "NOT_SERVING"


def test_an_unknown_service_is_named_as_the_standard_says(stub):
    assert next(watch(stub, "chess")) == "SERVICE_UNKNOWN"
    with refused("NOT_FOUND", "no service 'chess'"):
        stub.Check(HealthCheckRequest(service="chess"), PATIENCE)


def test_a_method_that_is_not_offered_is_no_fault(stub):
    with refused("UNIMPLEMENTED", "not implemented"):
        stub.List(HealthListRequest(), PATIENCE)
