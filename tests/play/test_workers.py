"""A fit on a cluster of two processes."""

import os
import signal
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import undertile as ut
from tests.cli.conftest import undertile
from tests.play.simulated import GUESS, simulated
from undertile.examples import PLAY

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Every session runs through all three files. There are enough events to be thinned, and to stay in parts."""
    folder = tmp_path_factory.mktemp("logs")
    rows = simulated(400, 1000).with_columns(
        mode=pl.when(pl.col("seconds") < 5, pl.col("mode") != "fighting").then("mode")
    )
    for number, part in enumerate(rows.iter_slices(140_000)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder


def assert_same(one, other):
    for name in ("start", "transition", "emission"):
        np.testing.assert_allclose(getattr(one.hmm, name), getattr(other.hmm, name), rtol=0, atol=1e-9)
    assert one.report.held_out.modes == pytest.approx(other.report.held_out.modes, abs=1e-9)
    assert (one.report.steps, one.report.sessions) == (other.report.steps, other.report.sessions) == (400_000, 400)


def test_the_command_gives_the_single_machine_s_model(client, folder, tmp_path):
    command = f"play fit '{folder}' --init '{PLAY / 'modes.toml'}' -o '{tmp_path}'/"
    assert (
        undertile(f"{command}one").status
        == undertile(f"{command}two --scheduler {client.scheduler.address}").status
        == 0
    )
    assert_same(ut.load(tmp_path / "one"), ut.load(tmp_path / "two"))


def test_random_starts_on_a_labelled_sample_give_it_too(client, folder):
    log, guess = ut.read_log(folder, GUESS.log, label="mode"), replace(GUESS, modes={})
    assert_same(*(ut.fit_play(log, 3, init=guess, client=where) for where in (None, client)))


def test_a_worker_s_refusal_reaches_the_caller(client, folder):
    with pytest.raises(ut.UndertileError, match="no 'nothing' for the event"):
        ut.fit_play(ut.read_log(folder, GUESS.log, event="nothing"), 2, client=client)


@pytest.mark.parametrize("leads", [False, True], ids=["one with data alone", "the one that leads the fit"])
def test_a_worker_may_be_killed_part_way(client, folder, leads):
    log, killed = ut.read_log(folder, GUESS.log), []
    client.wait_for_workers(2)
    processes, scheduler = client.run(os.getpid), client.cluster.scheduler

    def kill_one(stage, share):
        if stage == "Fitting" and not killed:
            leader = next(task for task in list(scheduler.tasks.values()) if str(task.key).startswith("undertile-"))
            victim = next(address for address in processes if (address == leader.processing_on.address) == leads)
            os.kill(processes[victim], signal.SIGKILL if hasattr(signal, "SIGKILL") else signal.SIGTERM)
            killed.append(victim)

    model = ut.fit_play(log, init=GUESS, client=client, progress=kill_one)
    assert killed[0] not in scheduler.workers
    assert_same(model, ut.fit_play(log, init=GUESS))
