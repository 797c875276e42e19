"""What fitting returns."""

from dataclasses import dataclass, field

from ..model import HMM
from .em import StopReason


@dataclass(frozen=True)
class Candidate:
    """One number of states that `fit` tried. `training` and `held_out` are log-likelihoods a step."""

    states: int
    log_likelihood: float
    training: float
    held_out: float | None
    aic: float
    bic: float


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model, and how it came about.

    `history` has the objective, log-likelihood plus log-prior, of the start and after each step. `fit` also fills in
    `restarts`, the history of every start; `candidates`, one for each number of states; the `held_out` log-likelihood
    a step; and `warnings`, each with what to do about it.
    """

    model: HMM
    log_likelihood: float
    history: list[float]
    stop_reason: StopReason
    restarts: list[list[float]] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    held_out: float | None = None
    warnings: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        lines = [
            f"Fit of {len(self.model.states)} states: log-likelihood {self.log_likelihood:.4f}, "
            f"{self.stop_reason} after {len(self.history) - 1} steps"
        ]
        if self.candidates:
            lines.append(f"{'states':>7}{'training':>11}{'held out':>11}{'AIC':>14}{'BIC':>14}")
        for row in self.candidates:
            held_out = "-" if row.held_out is None else f"{row.held_out:.4f}"
            lines.append(f"{row.states:>7}{row.training:>11.4f}{held_out:>11}{row.aic:>14.1f}{row.bic:>14.1f}")
        return "\n".join(lines + self.warnings)
