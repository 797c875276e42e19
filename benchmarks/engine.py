"""Time undertile's public calls beside hmmlearn and dynamax: python benchmarks/engine.py typical|awkward"""

import argparse
import logging
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numba
from peers import check_agreement, dynamax_jobs, hmmlearn_jobs, undertile_jobs
from timing import seconds
from workloads import Workload, awkward_workloads, typical_workloads

import undertile as ut
from undertile.hmm.kernels.slabs import WIDTH, filled, total

WORKLOADS = {"typical": typical_workloads, "awkward": awkward_workloads}
RUN = 20  # EM steps in one call
JOBS = f"EM step in a run of {RUN}", "one EM step alone", "scoring", "Viterbi"


class Row(NamedTuple):
    name: str
    ratios: list[float]  # for each job, how many times as long the faster peer takes


@numba.njit(nogil=True)
def _multiply_and_add(rounds: int, factor: float) -> float:
    a, b, c, d = filled(1.0, 1, 1), filled(2.0, 1, 1), filled(3.0, 1, 1), filled(4.0, 1, 1)
    e, f, g, h = filled(5.0, 1, 1), filled(6.0, 1, 1), filled(7.0, 1, 1), filled(8.0, 1, 1)
    i, j, x = filled(9.0, 1, 1), filled(10.0, 1, 1), filled(factor, 1, 1)
    for _ in range(rounds):
        a, b, c, d, e = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x
        f, g, h, i, j = f * x + x, g * x + x, h * x + x, i * x + x, j * x + x
    return total(a + b + c + d + e + f + g + h + i + j)


def peak_flops() -> float:
    """What all the threads manage in fused multiply-adds that never leave the registers."""
    threads, rounds = numba.config.NUMBA_NUM_THREADS, 20_000_000
    with ThreadPoolExecutor(threads) as pool:
        taken = seconds(lambda: list(pool.map(_multiply_and_add, [rounds] * threads, [0.5] * threads)))
    return threads * rounds * 10 * WIDTH * 2 / taken


def measure(workload: Workload, peak: float) -> Row:
    libraries = undertile_jobs(workload), hmmlearn_jobs(workload), dynamax_jobs(workload)
    check_agreement(workload, *libraries)
    ours, hmmlearn, dynamax = ([seconds(job, 0.1) for job in jobs] for jobs in libraries)
    run = seconds(lambda: ut.baum_welch(workload.model, workload.sequences, iterations=RUN, tolerance=0), 0.1)
    peers = [min((h, "h"), (d, "d")) for h, d in zip(hmmlearn, dynamax, strict=True)]
    pairs = list(zip([run / RUN, *ours], [peers[0], *peers], strict=True))
    cells = [f"{own / workload.steps * 1e9:.1f} ns, {peer / own:.1f}x {who}" for own, (peer, who) in pairs]
    share = 2 * len(workload.model.states) ** 2 * workload.steps / ours[1] / peak
    print(workload, *cells, f"scoring at {share:.0%} of peak", sep=" | ", flush=True)
    return Row(workload.name, [peer / own for own, (peer, _) in pairs])


def by_name(rows: list[Row]) -> dict[str, list[tuple[float, ...]]]:
    """For each kind of workload and each job, the ratios of all seeds."""
    return {row.name: list(zip(*(each.ratios for each in rows if each.name == row.name), strict=True)) for row in rows}


def print_summary(rows: list[Row]) -> None:
    print("\n| workload |", *(f"{job} |" for job in JOBS), "\n" + "| --- " * (len(JOBS) + 1) + "|")
    for name, jobs in (by_name(rows) | by_name([row._replace(name="**all**") for row in rows])).items():
        print(f"| {name} |", *(f"{statistics.geometric_mean(each):.1f}x ({min(each):.1f}x) |" for each in jobs))


def draw_chart(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    from undertile.pictures.palette import series_colour

    figure, kinds = Figure((9, 2.6), layout="constrained"), by_name(rows)
    for index, (ax, job) in enumerate(zip(figure.subplots(1, 3, sharey=True), (0, 2, 3), strict=True)):
        ratios = [statistics.geometric_mean(jobs[job]) for jobs in kinds.values()]
        ax.bar_label(ax.barh(list(kinds), ratios, color=series_colour(index)), fmt=" %.1fx")
        ax.axvline(1, color="black", lw=0.8)
        ax.set(title=JOBS[job], xlim=(0, 1.25 * max(ratios)), ylim=(len(kinds) - 0.5, -0.5), xticks=[])
        ax.spines[:].set_visible(False)
    figure.supxlabel("times as fast as the faster of hmmlearn and dynamax (the black line)", size=10)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", choices=WORKLOADS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="each draws a set of shapes")
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # hmmlearn warns of few data at each fit.

    peak = peak_flops()
    print(f"Peak: {peak / 1e9:.0f} GFLOP/s on {numba.config.NUMBA_NUM_THREADS} threads, with vectors of {WIDTH}.")
    print("Our time a step, and how many times as long the faster peer takes (h: hmmlearn, d: dynamax), for:")
    print(*JOBS, sep=" | ")
    rows = [measure(workload, peak) for seed in options.seeds for workload in WORKLOADS[options.workloads](seed)]
    print_summary(rows)
    if options.chart:
        draw_chart(rows, options.chart)


if __name__ == "__main__":
    main()
