# Answers the scripts of streams.py.
extends "harness.gd"

var level


func answer_all(model, script):
	var answers = []
	for call in script:
		answers.append(answer(model, call))
	return to_json(answers)


func answer(model, call):
	match call[0]:
		"new":
			level = Undertile.LevelStream.new(model, call[1])
			return true
		"next":
			return level.next(int(call[1]))
		"finish":
			return level.finish()
		"save":
			return exact(level.save())
		"restore":
			return level.restore(call.slice(1, len(call) - 1))
	var steering = {"temperature": call[1]} if call[1] is float else {}
	for k in range(2, len(call), 3):
		steering[call[k]] = steering.get(call[k], {})
		steering[call[k]][call[k + 1]] = call[k + 2]
	return level.steer(steering)
