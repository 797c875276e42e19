# Following a play model: the forward algorithm, the director and the regime chain.

const UNKNOWN = -1
const IGNORED = -2
const SECOND = 1000000.0  # Time is counted in whole microseconds, as it is in fitting.
const SAFE_SUM = 1e-280  # Terms that underflow cannot matter to a sum above this.
# A director's memory holds these; the open tick's count of each action; three numbers for each trigger; the open
# tick's bin of each number; and, if there are contexts, the last step's symbols.
enum { STARTED, ORIGIN, LATEST, TICK, HEARD, LEADER, COUNTS }
enum { RUN, SPENT, WAIT }


# A fitted model. It never changes, so any number of directors and chains can share one.
class Model:
	var data
	var states
	var actions
	var numbers
	var ages  # A stage is a state at one age of its stay. Without durations there is one age.
	var log_emission = []  # by row, of all channels, then by state
	var sections = []
	var _patterns = []

	func _init(tables):
		data = tables
		states = data.states
		actions = data.actions
		numbers = data.numbers
		ages = len(data.ending) / len(states)
		for chance in data.emission:
			log_emission.append(log(chance))
		for pattern in data.patterns:
			_patterns.append(Array(pattern.split("*")))
		for state in len(states):
			sections.append({})
			for k in len(data.sectionNames[state]):
				sections[state][data.sectionNames[state][k]] = data.sectionWeights[state][k]

	# A raw event's position among the actions, or UNKNOWN, or IGNORED.
	func code(event):
		if event == null:
			return UNKNOWN
		for k in len(_patterns):
			if _matches(_patterns[k], str(event)):
				return data.patternCodes[k]
		return actions.find(str(event))

	func index_of(state):
		if not state in states:
			push_error("there is no state %s; there are %s" % [state, states])
		return states.find(state)

	# Whether the text has these parts in order, from its start to its end, with anything between them.
	func _matches(parts, text):
		if len(parts) == 1 or text.substr(0, len(parts[0])) != parts[0]:
			return text == parts[0]
		var at = len(parts[0])
		for k in range(1, len(parts) - 1):
			at = text.find(parts[k], at) if parts[k] != "" else at
			if at < 0:
				return false
			at += len(parts[k])
		var rest = len(text) - len(parts[-1])
		return rest >= at and text.substr(rest, len(parts[-1])) == parts[-1]


# The forward algorithm. It keeps the belief as logs, so no state is lost however long play goes on.
class Tracker:
	var model
	var belief
	var logs  # the belief in each stage, then the next step's prediction
	var _scores
	var _leaving

	func _init(play_model):
		model = play_model
		belief = Numbers.filled(len(model.states), 0.0)
		_leaving = belief.duplicate()
		_scores = Numbers.filled(len(model.data.ending), 0.0)
		reset()

	func reset():
		logs = Numbers.filled(2 * len(_scores), -INF)
		for j in len(belief):
			belief[j] = model.data.start[j]
			logs[j * model.ages] = log(belief[j])
			logs[len(_scores) + j * model.ages] = log(belief[j])

	# Take in a row of the emissions for each channel, or -1 for a missing one. False if the model rules them out.
	func step(rows):
		var ending = model.data.ending
		var transition = model.data.transition
		var ages = model.ages
		var count = len(belief)
		var stages = len(ending)
		for j in count:
			var evidence = 0.0
			for row in rows:
				if row >= 0:
					evidence += model.log_emission[row * count + j]
			for s in range(j * ages, (j + 1) * ages):
				_scores[s] = logs[stages + s] + evidence
		var best = _scores.max()
		if best == -INF:
			return false

		var total = 0.0
		for s in stages:
			logs[s] = _scores[s] - best
			_scores[s] = exp(logs[s])
			total += _scores[s]
		var log_total = log(total)
		for j in count:
			belief[j] = 0.0
			_leaving[j] = 0.0
			for s in range(j * ages, (j + 1) * ages):
				logs[s] -= log_total
				belief[j] += _scores[s] / total
				_leaving[j] += _scores[s] / total * ending[s]
				if s > j * ages:
					logs[stages + s] = logs[s - 1] + log(1.0 - ending[s - 1])
		for j in count:
			var mass = 0.0
			for i in count:
				mass += _leaving[i] * transition[i * count + j]
			logs[stages + j * ages] = log(mass) if mass > SAFE_SUM else _predicted_in_logs(j)
		return true

	func save():
		var saved = [model.data.fingerprint]
		for number in logs:
			saved.append([number, _log_zero()].max())
		return saved

	func restore(saved):
		if not Numbers.are_saved(saved, model.data.fingerprint, 1 + len(logs)):
			return false
		for k in len(logs):
			logs[k] = -INF if saved[k + 1] <= _log_zero() else float(saved[k + 1])
		for j in len(belief):
			belief[j] = 0.0
			for s in range(j * model.ages, (j + 1) * model.ages):
				belief[j] += exp(logs[s])
		return true

	func _predicted_in_logs(j):
		var best = -INF
		var total = 1.0
		for s in len(_scores):
			var chance = model.data.transition[s / model.ages * len(belief) + j]
			var term = logs[s] + log(model.data.ending[s]) + log(chance)
			if term > best:
				total = total * exp(best - term) + 1.0
				best = term
			elif term > -INF:
				total += exp(term - best)
		return best + log(total)

	# In saved states, since JSON has no infinity. Godot would read the literal inexactly.
	func _log_zero():
		return -pow(10.0, 308.0)


# Follows one player: raw events in; a belief, and any triggers, out. Times are in seconds, on any clock.
class Director:
	signal triggered(trigger)

	var model
	var regimes
	var tracker
	var belief
	var unknown = false
	var _memory
	var _watches
	var _bins
	var _before
	var _symbols
	var _fired = 0

	func _init(play_model, regime_chain = null):
		model = play_model
		regimes = regime_chain
		tracker = Tracker.new(model)
		belief = tracker.belief
		for trigger in model.data.triggers:
			if regimes != null and trigger.nudge != null:
				regimes.model.index_of(trigger.nudge)
		_watches = COUNTS + (len(model.actions) if model.data.tick else 0)
		_bins = _watches + 3 * len(model.data.triggers)
		_before = _bins + (len(model.numbers) if model.data.tick else 0)
		_symbols = Numbers.filled(len(model.data.widths), 0)
		reset()

	func reset():
		tracker.reset()
		_memory = Numbers.filled(_bins, 0.0) + Numbers.filled(_before - _bins + len(model.data.contexts), UNKNOWN)
		_memory[LEADER] = UNKNOWN

	func mode():
		return model.states[belief.find(belief.max())]

	func probability(state):
		var index = model.index_of(state)
		return belief[index] if index >= 0 else NAN

	func observe(event, time = NAN, numbers = []):
		var data = model.data
		var code = model.code(event)
		var gaps = len(data.bins) > len(model.numbers)
		if not _begin(time) or code == IGNORED:
			return 0
		if gaps:
			_symbols[-1] = UNKNOWN
		if (data.pause or gaps) and not is_nan(time) and not is_inf(time):
			var now = floor(time * SECOND + 0.5)
			if _memory[STARTED] and data.pause and now - _memory[LATEST] > data.pause:
				if _memory[HEARD]:
					_close()
				reset()
			if not _memory[STARTED]:
				_memory[ORIGIN] = now
				_memory[LATEST] = now
			elif gaps:
				_symbols[-1] = _bin(data.bins[-1], [now - _memory[LATEST], 0.0].max() / SECOND)
			_memory[STARTED] = 1
			_memory[LATEST] = [now, _memory[LATEST]].max()
		unknown = unknown or code == UNKNOWN
		if data.tick:
			_close_ticks(_memory[LATEST])
			_hear(code)
		for k in len(model.numbers):
			var bin = _bin(data.bins[k], numbers[k] if k < len(numbers) else null)
			_symbols[len(_symbols) - len(data.bins) + k] = bin
			if data.tick and bin != UNKNOWN:
				_memory[_bins + k] = bin
		if not data.tick:
			_symbols[0] = code
			_step()
		return _fired

	func advance(time):
		if _begin(time) and model.data.tick and _memory[STARTED]:
			_close_ticks([floor(time * SECOND + 0.5), _memory[LATEST] + model.data.pause].min())
		return _fired

	func finish():
		_begin(0.0)
		if _memory[HEARD]:
			_close()
		return _fired

	func save():
		var saved = tracker.save()
		return [saved.pop_front()] + _memory + saved

	func restore(saved):
		var first_log = 1 + len(_memory)
		if not Numbers.are_saved(saved, model.data.fingerprint, first_log + len(tracker.logs)):
			return false
		_memory = Numbers.floats(Numbers.part(saved, 1, first_log))
		return tracker.restore([saved[0]] + Numbers.part(saved, first_log, len(saved)))

	func _begin(time):
		_fired = 0
		unknown = false
		if model.data.tick and (is_nan(time) or is_inf(time)):
			push_error("a model with ticks needs the time in seconds")
			return false
		return true

	func _bin(edges, value):
		if value == null or is_nan(value):
			return UNKNOWN
		var bin = 0
		while bin < len(edges) and value >= edges[bin]:
			bin += 1
		return bin

	func _hear(code):
		var leader = int(_memory[LEADER])
		_memory[HEARD] = 1
		if code != UNKNOWN:
			_memory[COUNTS + code] += 1
			if leader == UNKNOWN or _memory[COUNTS + code] > _memory[COUNTS + leader]:
				_memory[LEADER] = code

	func _close_ticks(until):
		while _memory[TICK] < floor((until - _memory[ORIGIN]) / model.data.tick):
			_close()

	func _close():
		var levels = model.data.levels
		_symbols[0] = int(_memory[LEADER]) if _memory[HEARD] else model.actions.find("idle")
		for c in len(levels):
			_symbols[c] = _bin(levels[c], _memory[COUNTS + c])
		for k in range(_bins, _before):
			_symbols[len(_symbols) - _before + k] = int(_memory[k])
			_memory[k] = UNKNOWN
		_memory[TICK] += 1
		for k in range(HEARD, _watches):
			_memory[k] = 0
		_memory[LEADER] = UNKNOWN
		_step()

	func _step():
		var data = model.data
		var rows = []
		for c in len(_symbols):
			var given = UNKNOWN
			if c < len(data.contexts):
				var at = data.contexts[c]
				given = int(_memory[_before + at]) if at < len(_symbols) else _symbols[at - len(_symbols)]
			var row = data.offsets[c] + (given + 1) * data.widths[c] + _symbols[c]
			rows.append(UNKNOWN if _symbols[c] == UNKNOWN else row)
		for c in len(data.contexts):
			_memory[_before + c] = _symbols[c]
		if not tracker.step(rows):
			tracker.step([])  # The model rules it out, but the game goes on.
			unknown = true
		for k in len(data.triggers):
			_watch(data.triggers[k], _watches + 3 * k)

	func _watch(trigger, at):
		var chance = belief[trigger.mode]
		_memory[at + RUN] = min(int(_memory[at + RUN]) + 1, trigger.steps) if chance > trigger.above else 0
		_memory[at + WAIT] = max(int(_memory[at + WAIT]) - 1, 0)
		if chance <= trigger.release:
			_memory[at + SPENT] = 0
		if _memory[at + SPENT] or _memory[at + WAIT] or _memory[at + RUN] < trigger.steps:
			return
		_memory[at + SPENT] = 1
		_memory[at + WAIT] = trigger.cooldown
		_fired += 1
		if regimes != null and trigger.nudge != null:
			regimes.nudge(trigger.nudge, trigger.strength)
		emit_signal("triggered", trigger.name)


# A model's states run forward. The same seed and nudges give the same states in every language.
class RegimeChain:
	var model
	var _counter
	var _stage
	var _keep = 1.0  # The next draw is from this times the state's row, plus the pull.
	var _pull

	func _init(play_model, chain_seed = 0):
		model = play_model
		_pull = Numbers.filled(len(model.states), 0.0)
		_counter = Chance.mixed(int(chain_seed) & MASK)
		_stage = _draw(model.data.start) * model.ages

	func index():
		return _stage / model.ages

	func state():
		return model.states[index()]

	# This state's section weights for an endless level.
	func sections():
		return model.sections[index()].duplicate()

	func step():
		var now = index()
		var ending = model.data.ending[_stage]
		var row = []
		for j in len(_pull):
			row.append(ending * model.data.transition[now * len(_pull) + j])
		row[now] += 1.0 - ending
		var next = _draw(row)
		_stage = int(min(_stage + 1, (now + 1) * model.ages - 1)) if next == now else next * model.ages
		return state()

	# Send the next step to a state with this probability; otherwise it goes as it would have.
	func nudge(toward, strength = 0.5):
		var target = model.index_of(toward)
		if not (strength >= 0 and strength <= 1):
			push_error("a nudge's strength must be from 0 to 1")
		elif target >= 0:
			_keep *= 1.0 - strength
			for j in len(_pull):
				_pull[j] *= 1.0 - strength
			_pull[target] += strength

	func save():
		return [model.data.fingerprint, _counter, _stage, _keep] + _pull

	func restore(saved):
		if not Numbers.are_saved(saved, model.data.fingerprint, 4 + len(_pull)):
			return false
		_counter = int(saved[1]) & MASK
		_stage = int(clamp(int(saved[2]), 0, len(model.data.ending) - 1))
		_keep = float(saved[3])
		_pull = Numbers.floats(Numbers.part(saved, 4, len(saved)))
		return true

	func _draw(chances):
		_counter = (_counter + STRIDE) & MASK
		var left = Chance.mixed(_counter) / 4294967296.0
		var chosen = 0
		for j in len(_pull):
			var chance = _keep * chances[j] + _pull[j]
			if chance > 0 and left >= 0:
				left -= chance
				chosen = j
			_pull[j] = 0.0
		_keep = 1.0
		return chosen
