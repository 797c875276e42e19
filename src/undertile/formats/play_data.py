"""A play model as the data of a model file."""

from dataclasses import dataclass
from typing import Any

from undertile.formats.hmm_data import hmm_from_data, hmm_to_data
from undertile.play.contexts import Dependence
from undertile.play.guess import LogColumns, Trigger, Weights
from undertile.play.model import PlayModel
from undertile.play.report import Report
from undertile.play.rules import Rules
from undertile.validation import adapter, validated


@dataclass
class PlayData:
    log: LogColumns
    events: Rules
    triggers: dict[str, Trigger]
    sections: Weights
    report: Report | None
    hmm: Any
    dependences: tuple[Dependence, ...] = ()


def play_to_data(model: PlayModel) -> Any:
    hmm = hmm_to_data(model.hmm)
    data = PlayData(model.columns, model.rules, model.triggers, model.sections, model.report, hmm, model.dependences)
    return adapter(PlayData).dump_python(data, mode="json", warnings=False)


def play_from_data(data: Any) -> PlayModel:
    parts = validated(PlayData, data, "in the model")
    reactions, hmm = (parts.triggers, parts.sections), hmm_from_data(parts.hmm)
    return PlayModel(hmm, parts.events, *reactions, parts.log, parts.report, dependences=parts.dependences)
