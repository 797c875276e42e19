"""The findings in plain sentences, for the page and the terminal. None claims a cause."""

from dataclasses import dataclass

from .advice import kinds_warning
from .findings import Findings
from .model import PlayModel
from .outcomes import Streak, TriggerFindings


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


@dataclass(frozen=True)
class Wording:
    model: PlayModel
    found: Findings

    @property
    def outcome(self) -> str:
        return " or ".join(f"“{event}”" for event in self.found.outcome) or "quitting"

    @property
    def within(self) -> str:
        return self.model.rules.duration(self.found.within).replace(".0 ", " ")

    @property
    def source(self) -> str:
        found = self.found
        size = f"{found.sessions:,} session{'s' * (found.sessions > 1)} ({self.model.rules.duration(found.steps)})"
        if found.refitted:
            return f"{size}. The model may have seen them, so each fifth was followed by a refit to the others."
        return f"{size} that the model did not see." + f" Left out {found.seen_sessions:,} that it saw." * bool(
            found.seen_sessions
        )

    @property
    def of_modes(self) -> list[str]:
        scores, report = self.found.held_out, self.model.report
        simpler = "the last event alone" if scores and scores.first_order > scores.no_states else "plain frequencies"
        if not scores or not scores.gain:
            sentences = ["Whether the modes are real has not been tested. Fit the model again, on enough play."]
        elif scores.verdict == "better":
            sentences = [f"The modes hold up: on unseen sessions, they predict play better than {simpler}."]
        else:
            how = "no better" if scores.verdict == "tie" else "worse"
            sentences = [f"The modes may not be real: on unseen sessions, they predict play {how} than {simpler}."]
        if report and (kinds := self.found.kinds_of_player):
            sentences.append(kinds_warning(kinds, self.model.rules.duration(report.steps / report.sequences)))
        return sentences

    def of_trigger(self, trigger: TriggerFindings) -> str:
        name, base = f"“{trigger.name}”", percent(self.found.base_rate.value)
        if not trigger.rate:
            return f"{name} never fires."
        figures = f"which follows {percent(trigger.rate.value)} of its firings and {base} of all moments"
        if trigger.same_point_rate is not None and abs(trigger.same_point_rate - self.found.base_rate.value) > 0.01:
            figures += f" ({percent(trigger.same_point_rate)} as far into a session)"
        finding = {
            "more": f"{name} warns of {self.outcome}, {figures}.",
            "alike": f"{name} is not shown to warn of {self.outcome}, {figures}.",
            "less": f"{name} is no warning of {self.outcome}, {figures}.",
        }[trigger.outcome_follows]
        if not trigger.streak or (trigger.against_streak == "better" and trigger.outcome_follows != "more"):
            return finding
        rule = f"{percent(trigger.streak.followed / trigger.streak.fires)} after {self.streak(trigger.streak)}"
        comparisons = {
            "better": f"It does better than a simple rule: {rule}.",
            "tie": f"A simple rule is as good, as far as this log can tell: {rule}.",
            "worse": f"A simple rule does better: {rule}.",
        }
        return f"{finding} {comparisons[trigger.against_streak]}"

    def streak(self, streak: Streak) -> str:
        events = " or ".join(f"“{event}”" for event in streak.events)
        return f"{events} {streak.length} times in a row" if streak.length > 1 else f"any {events}"

    def of_threshold(self, trigger: TriggerFindings) -> str:
        best = next((each for each in trigger.thresholds if each.above == trigger.best_threshold), None)
        if not best or not best.rate:
            return f"At no threshold does {self.outcome} follow it."
        if (best.rate.low or 0) <= max(self.found.base_rate.value, trigger.same_point_rate or 0):
            return f"A threshold of {percent(best.above)} would do best, but not clearly better than chance."
        return f"A threshold of {percent(best.above)} would do best on this log. Check it on another."
