# Endless levels: a walk on tables that `undertile export` made, step for step as Python's stream takes it.

const BLOCK = 32
const KEPT_STATES = 64
const SHORTEST_SECTION = 16
const FURTHEST_BACK = 64
const PATIENCE = 50
const CHANGE_COST = 61
const TAG_STEPS = 4.0
const SPAN = 2000
const BASE = 0x01000193
const COPY = 1
const SHORT_SECTION = 2
const MONOTONY = 4


# A level model. It never changes, so any number of streams can share one.
class LevelModel:
	var sections
	var tags
	var data = {}
	var weights = [1.0]  # by cost
	var copies = {}
	var size
	var power = 1  # takes the oldest column out of a rolling hash

	func _init(tables):
		for key in tables:
			data[key] = _unpacked(tables[key]) if tables[key] is String else tables[key]
		sections = data.sections
		tags = data.tags
		size = len(data.live)
		for run in data.copies:
			copies[run] = true
		for cost in 2 * SPAN:
			weights.append(weights[cost] * sqrt(sqrt(sqrt(0.5))))
		for _k in data.cap + 1:
			power = (power * BASE) & MASK
		power = Chance.signed(power)

	# A table in base64: how many bytes a number takes, and then the numbers, low byte first.
	func _unpacked(text):
		var bytes = Array(Marshalls.base64_to_raw(text))
		var width = bytes.pop_front()
		if width == 1:
			return bytes
		var numbers = []
		for at in range(0, len(bytes), width):
			var number = 0
			for k in width:
				number |= bytes[at + k] << (8 * k)
			numbers.append(number)
		return numbers


# Draws blocks of states. It keeps nothing between them but the steering.
class Walk:
	var model
	var pulls = []  # Each term is a factor, and the start of its row in a table.
	var tilts = []
	var least = 1.0
	var temperature = 1.0
	var finishing = false
	var path = []
	# Before each column: the rolling hash, and how long the drawn run, the section and the look have lasted.
	var hashes = []
	var drawn = []
	var held = []
	var alike = []
	var seen  # the last column of each state
	var sums

	func _init(level_model):
		model = level_model
		for _t in KEPT_STATES + BLOCK + SHORTEST_SECTION + model.data.cap + 1:
			for row in [path, hashes, drawn, held, alike]:
				row.append(0)
		seen = Numbers.filled(model.size, 0)
		sums = Numbers.filled(model.size, 0.0)

	func steer(weights, amounts, warmth, to_finish):
		least = weights.min()
		temperature = warmth
		finishing = to_finish
		pulls = []
		tilts = []
		for row in len(weights):
			if weights[row] > least:
				pulls.append([weights[row] - least, row * model.size])
		var factors = amounts + [1.0 - 1.0 / temperature]
		for row in len(factors):
			if factors[row] != 0.0:
				tilts.append([factors[row] / TAG_STEPS, row * model.size])

	# Add a block. If a check fails, back up, by k columns or more with a chance of 1/k, and in the end waive it.
	func extend(states, counter):
		var looks = model.data.looks
		var lasting = model.data.lasting
		var repeats = model.data.repeats
		var vouched = model.data.vouched
		var shortest = SHORTEST_SECTION if least > 0.0 and not finishing else 1
		var known = int(min(len(states), KEPT_STATES))
		var given = int(max(known, 1))
		var length = known + BLOCK + int(max(model.data.cap, SHORTEST_SECTION))
		for k in known:
			path[k] = states[k - known]
		if known == 0:
			path[0] = _pick(model.size - 2, 0, counter, false)
		var t = 0
		var earliest = given
		var furthest = given
		var stalls = 0
		var waived = 0
		while t < length:
			var last = path[t - 1]
			if t >= given:
				counter = (counter + STRIDE) & MASK
				path[t] = _pick(last, t, Chance.mixed(counter), 4 * stalls > PATIENCE or (waived & COPY) != 0)
			var state = path[t]
			var stays = t > 0 and lasting[state] == lasting[last]
			var after = t + 1
			seen[state] = t
			hashes[after] = (hashes[t] * BASE + looks[state]) & MASK
			drawn[after] = 0 if vouched[state] else drawn[t] + 1
			held[after] = held[t] + 1 if stays else 1
			alike[after] = alike[t] + 1 if looks[state] == looks[last] and drawn[after] > 1 else 1
			if t < given:
				t = after
				continue
			var broken = COPY if _copies(t, state) else 0
			if not stays and min(held[t], length - t) < shortest:
				broken |= SHORT_SECTION
			if alike[after] > repeats[state]:
				broken |= MONOTONY
			if t >= furthest:
				waived &= broken
			if (broken & ~waived) == 0:
				t = after
				if t > furthest:
					furthest = t
					stalls = 0
			elif stalls < PATIENCE:
				stalls += 1
				counter = (counter + STRIDE) & MASK
				t = int(max(after - FURTHEST_BACK / (1 + Chance.mixed(counter) % FURTHEST_BACK), earliest))
			else:
				waived |= broken
				t = after
				earliest = t
				furthest = t
				stalls = 0
		for k in BLOCK:
			states.append(path[known + k])

	# The state at column t, by lot. Once the likely ways have failed, the walk is `stalled`, and tries the others.
	func _pick(source, t, lot, stalled):
		var data = model.data
		var targets = data.targets
		var first = data.starts[source]
		var stop = data.starts[source + 1]
		if stop == first + 1:
			return targets[first]
		var costs = data.costs
		var live = data.live
		var section = data.section
		var near_sections = data.nearSections
		var near_tags = data.nearTags
		var weights = model.weights
		var wanted = least
		for term in pulls:
			wanted += term[0] * weights[2 * near_sections[term[1] + source]]
		wanted *= 2.0 * wanted
		var total = 0.0
		for edge in range(first, stop):
			var target = targets[edge]
			var cost = costs[edge] / temperature
			var ahead = least
			if finishing:
				cost = costs[edge] + data.toFinish[target] - data.toFinish[source]
				ahead = 1.0
			else:
				var tilt = 0.0
				for term in tilts:
					tilt += term[0] * near_tags[term[1] + target]
				for term in pulls:
					ahead += term[0] * weights[2 * near_sections[term[1] + target]]
				ahead *= ahead * live[target]
				if ahead > wanted and cost > CHANGE_COST and section[target] != section[source]:
					cost = CHANGE_COST
				cost -= tilt
			var weight = weights[clamp(int(cost + SPAN), 0, 2 * SPAN)]
			if stalled:
				weight = sqrt(weight) * (1.0 / 10000.0 if _copies(t, target) else 1.0)
			if path[seen[target]] == target and seen[target] < t:
				total += weight * ahead * (1.0 / 10.0)
			else:
				total += weight * ahead
			sums[edge - first] = total
		var mark = total * (lot / 4294967296.0)
		var chosen = 0
		while sums[chosen] <= mark:
			chosen += 1
		return targets[first + chosen]

	# Whether a state at column t would end a run that is longer than the cap, and that an approved level has.
	func _copies(t, state):
		var data = model.data
		if drawn[t] < data.cap or data.vouched[state]:
			return false
		var oldest = (hashes[t - data.cap] * model.power) & MASK
		return ((hashes[t] * BASE + data.looks[state] - oldest) & MASK) in model.copies


# One endless level. Its columns depend on the seed and on where it was steered, and not on the size of its chunks.
class LevelStream:
	var model
	var column = 0
	var _seed
	var _path = []  # the last states, of which `_unused` are still to be given out
	var _unused = 0
	var _finishing = false
	var _weights
	var _amounts
	var _temperature = 1.0
	var _walk

	func _init(level_model, level_seed = 0):
		model = level_model
		_seed = int(level_seed) & MASK
		_weights = _by_name({}, model.sections, 1.0)
		_amounts = _by_name({}, model.tags, 0.0)
		_walk = Walk.new(model)

	func is_finished():
		return _unused > 0 and _path[-_unused] == model.size - 1

	# The keys are "sections", "tags" and "temperature". False, with no change, if the steering makes no sense.
	func steer(steering):
		var weights = _by_name(steering.sections, model.sections, 1.0) if "sections" in steering else _weights
		var amounts = _by_name(steering.tags, model.tags, 0.0) if "tags" in steering else _amounts
		var temperature = float(steering.get("temperature", _temperature))
		if weights == null or amounts == null:
			return false
		var most = weights.max()
		for k in len(weights):
			weights[k] = weights[k] / most if most > 0.0 else -1.0
		if not _makes_sense(weights, amounts, temperature):
			return false
		var changed = weights != _weights or amounts != _amounts or temperature != _temperature
		_weights = weights
		_amounts = amounts
		_temperature = temperature
		if changed and not _finishing:
			_turn()
		return true

	func finish():
		if not model.data.canFinish:
			push_error("this stream cannot finish: no approved finish can follow its columns")
		elif not _finishing:
			_finishing = true
			_turn()
		return _finishing

	# The next chunk, or null after the last.
	func next(count = BLOCK):
		if is_finished():
			return null
		var given = len(_path) - _unused
		while len(_path) < given + count + int(_finishing):  # One more shows whether this chunk is the last.
			var place = Chance.signed((column + len(_path) - given + 1) & MASK)
			_walk.extend(_path, Chance.mixed((Chance.mixed(_seed) + place * STRIDE) & MASK))
		var columns = []
		for k in range(given, given + count):
			if _path[k] != model.size - 1:
				columns.append(model.data.columns[_path[k]])
		var chunk = _chunk_of(columns)
		column += len(columns)
		_unused = len(_path) - given - len(columns)
		_path = Numbers.part(_path, int(max(len(_path) - _unused - KEPT_STATES, 0)), len(_path))
		chunk["finished"] = is_finished()
		return chunk

	func save():
		var numbers = [model.data.fingerprint, _seed, column, _unused, int(_finishing), _temperature]
		return numbers + _weights + _amounts + _path

	# False, with no change, if the state is of another model.
	func restore(saved):
		var first_tag = 6 + len(_weights)
		var first_state = first_tag + len(_amounts)
		if not Numbers.are_saved(saved, model.data.fingerprint, max(len(saved), first_state)):
			return false
		var data = model.data
		var path = []
		var sound = saved[2] >= 0 and saved[3] >= 0 and saved[3] <= len(saved) - first_state
		for k in range(first_state, len(saved)):
			var state = int(saved[k])
			sound = sound and state >= 0 and state < model.size and state != model.size - 2
			if sound and k >= len(saved) - saved[3] - 1:
				sound = data.canFinish and data.starts[state] < data.starts[state + 1] if saved[4] else data.live[state]
			path.append(state)
		var weights = Numbers.part(saved, 6, first_tag)
		var amounts = Numbers.part(saved, first_tag, first_state)
		if not sound or not _makes_sense(weights, amounts, saved[5]):
			push_error("this is not a saved stream of this model")
			return false
		_seed = int(saved[1]) & MASK
		column = int(saved[2])
		_unused = int(saved[3])
		_finishing = saved[4] > 0
		_temperature = float(saved[5])
		_weights = Numbers.floats(weights)
		_amounts = Numbers.floats(amounts)
		_path = path
		_walk.steer(_weights, _amounts, _temperature, _finishing)
		return true

	# Drop what was drawn ahead, so that a change counts from the next column.
	func _turn():
		_path.resize(len(_path) - _unused)
		_unused = 0
		_walk.steer(_weights, _amounts, _temperature, _finishing)

	# Some columns, upright.
	func _chunk_of(columns):
		var data = model.data
		var places = range(len(columns) - 1, -1, -1) if data.backward else range(len(columns))
		var firsts = []
		var objects = []
		for place in places:
			for k in range(data.objectStarts[columns[place]], data.objectStarts[columns[place] + 1]):
				var item = data.objects[data.objectIds[k]].duplicate()
				item["y" if data.vertical else "x"] += len(firsts) * data.pixels
				item["place"] = len(firsts)
				objects.append(item)
			firsts.append(columns[place] * int(max(len(data.layers), 1)) * data.breadth)
		var layers = {}
		for layer in len(data.layers):
			layers[data.layers[layer]] = _grid(firsts, layer)
		if len(layers) > 0:
			return {"column": column, "layers": layers, "objects": objects}
		return {"column": column, "rows": _grid(firsts, 0)}

	# Rows of tiles, or for a text level, lines. A cell's place is the sum of one for its row and one for its column.
	func _grid(firsts, layer):
		var data = model.data
		var tiles = data.tiles
		var cells = data.cells
		var across = range(layer * data.breadth, (layer + 1) * data.breadth)
		var rows = []
		for y in firsts if data.vertical else across:
			var row = []
			for x in across if data.vertical else firsts:
				row.append(tiles[cells[x + y]])
			rows.append(row if len(data.layers) > 0 else "%s".repeat(len(row)) % row)
		return rows

	func _by_name(given, names, otherwise):
		var numbers = []
		for name in names:
			numbers.append(float(given.get(name, otherwise)))
		for name in given:
			if not name in names:
				push_error("there is no %s; there are %s" % [name, names])
				return null
		return numbers

	func _makes_sense(weights, amounts, temperature):
		var sound = weights.max() == 1 and temperature >= 1.0 / 10.0 and temperature <= 10
		for weight in weights:
			sound = sound and weight >= 0
		for amount in amounts:
			sound = sound and abs(amount) <= 10
		if not sound:
			push_error("weights must be 0 or more, and not all 0; amounts from -10 to 10; a temperature from 0.1 to 10")
		return sound
