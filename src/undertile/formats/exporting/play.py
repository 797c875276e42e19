"""A play model as the tables that a runtime's Model takes."""

import numpy as np

from undertile.play.model import PlayModel
from undertile.play.rules import IGNORED, UNKNOWN, spellings

from .languages import Tables


def play_tables(model: PlayModel) -> Tables:
    hmm, rules = model.hmm, model.rules
    codes = {None: IGNORED} | {action: code for code, action in enumerate(model.actions)}
    respelt = [(each, action) for action in model.actions for each in spellings(action) if each not in codes]
    patterns = rules.patterns + [(each, action) for each, action in respelt if "*" not in each]
    sections = [model.sections.get(state, {}) for state in model.states]
    triggers = [
        {
            "name": name,
            "mode": model.states.index(trigger.mode),
            "above": trigger.above,
            "steps": trigger.steps,
            "release": trigger.rearms_at,
            "cooldown": trigger.cooldown,
            "nudge": trigger.nudge,
            "strength": trigger.strength,
        }
        for name, trigger in model.triggers.items()
    ]
    # A context is a place among the last step's symbols and then this one's.
    contexts = [context.channel + len(model.widths) * (not context.before) for context in model.contexts]
    rows = model.positional.emissions
    fields = {
        "fingerprint": model.fingerprint,
        "states": list(model.states),
        "actions": list(model.actions),
        "numbers": list(rules.bins),
        "triggers": triggers,
        "start": hmm.start.tolist(),
        "transition": hmm.transition.ravel().tolist(),
        "ending": model.ending.ravel().tolist(),
        "emission": np.hstack(rows).T.ravel().tolist(),
        "widths": model.widths,
        "offsets": np.cumsum([0, *(table.shape[1] for table in rows[:-1])]).tolist(),
        "contexts": contexts,
        "bins": [list(map(float, edges)) for _, edges in rules.measures],
        "levels": [list(edges) for edges in rules.counts.values()],
        "patterns": [pattern for pattern, _ in patterns],
        "patternCodes": [codes.get(action, UNKNOWN) for _, action in patterns],
        "tick": rules.tick_length,
        "pause": rules.pause_length,
        "sectionNames": [list(weights) for weights in sections],
        "sectionWeights": [list(weights.values()) for weights in sections],
    }
    return Tables("Model", fields, (list(model.states), list(model.triggers)))
