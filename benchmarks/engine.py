"""Time undertile's public calls beside hmmlearn and dynamax: python benchmarks/engine.py [--seed S] [--chart PNG]"""

import argparse
import logging
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numba
from peers import check_agreement, dynamax_jobs, hmmlearn_jobs, undertile_jobs
from timing import seconds
from workloads import Workload, fixed_workloads, untuned_workloads

import undertile as ut
from undertile.hmm.kernels.tiles import WIDTH, filled, total

JOBS = "EM step", "log_likelihoods", "viterbi_paths"
RUN = 20  # EM steps in one call


class Row(NamedTuple):
    workload: Workload
    ours: list[float]  # seconds for each job
    hmmlearn: list[float]
    dynamax: list[float]
    step_in_a_run: float

    @property
    def ratios(self) -> list[float]:
        peers = list(map(min, self.hmmlearn, self.dynamax))
        return [peers[0] / self.step_in_a_run, *(peer / ours for peer, ours in zip(peers, self.ours, strict=True))]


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


def measure(workload: Workload) -> Row:
    libraries = undertile_jobs(workload), hmmlearn_jobs(workload), dynamax_jobs(workload)
    check_agreement(workload, *libraries)
    ours, hmmlearn, dynamax = ([seconds(job) for job in jobs] for jobs in libraries)
    run = seconds(lambda: ut.baum_welch(workload.model, workload.sequences, iterations=RUN, tolerance=0))
    return Row(workload, ours, hmmlearn, dynamax, run / RUN)


def print_table(workloads: list[Workload], peak: float) -> list[Row]:
    print(f"\n| workload | EM step in a run of {RUN} | one EM step alone | log_likelihoods | viterbi_paths | of peak |")
    print("| --- " * 6 + "|")
    rows = []
    for workload in workloads:
        rows.append(row := measure(workload))
        peers = ["h" if h < d else "d" for h, d in zip(row.hmmlearn, row.dynamax, strict=True)]
        cells = [
            f"{taken / workload.steps * 1e9:.1f} ns, {ratio:.1f}x {peer}"
            for taken, ratio, peer in zip([row.step_in_a_run, *row.ours], row.ratios, [peers[0], *peers], strict=True)
        ]
        share = 6 * len(workload.model.states) ** 2 * workload.steps / row.step_in_a_run / peak
        print(f"| {workload} | {' | '.join(cells)} | {share:.0%} |", flush=True)
    for name, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        print(
            f"| **{name}** |",
            *(f"**{summary(each):.1f}x** |" for each in zip(*(r.ratios for r in rows), strict=True)),
            "|",
        )
    return rows


def draw_chart(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    from undertile.pictures.palette import series_colour

    figure = Figure((9, 2.6), layout="constrained")
    for index, (ax, job) in enumerate(zip(figure.subplots(1, 3, sharey=True), JOBS, strict=True)):
        ratios = [row.ratios[index + (index > 0)] for row in rows]
        ax.bar_label(ax.barh([row.workload.name for row in rows], ratios, color=series_colour(index)), fmt=" %.1fx")
        ax.axvline(1, color="black", lw=0.8)
        ax.set(title=job, xlim=(0, 1.25 * max(ratios)), ylim=(len(rows) - 0.5, -0.5), xticks=[])
        ax.spines[:].set_visible(False)
    figure.supxlabel("times as fast as the faster of hmmlearn and dynamax (the black line)", size=10)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="draws the untuned workloads")
    parser.add_argument("--only", choices=["fixed", "untuned"])
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # hmmlearn warns of few data at each fit.

    peak = peak_flops()
    print(f"Peak: {peak / 1e9:.0f} GFLOP/s on {numba.config.NUMBA_NUM_THREADS} threads, with vectors of {WIDTH}.")
    print("Each cell: our time a step, and how many times as long the faster peer takes (h: hmmlearn, d: dynamax).")
    if options.only != "untuned":
        rows = print_table(list(fixed_workloads()), peak)
        if options.chart:
            draw_chart(rows, options.chart)
    if options.only != "fixed":
        print_table(list(untuned_workloads(options.seed)), peak)


if __name__ == "__main__":
    main()
