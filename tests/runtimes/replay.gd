# Answers the scripts of cases.py.
extends "harness.gd"

var fired = []


func answer_all(model, script):
	var regimes = Undertile.RegimeChain.new(model, 4000000000)
	var director = Undertile.Director.new(model, regimes)
	var answers = PoolStringArray()
	director.connect("triggered", self, "hear")
	for call in script:
		answers.append(answer(director, regimes, call))
	return answers.join("\n")


func hear(trigger):
	fired.append(trigger)


func answer(director, regimes, call):
	var count = null
	fired = []
	match call[0]:
		"save":
			return "saved\t" + exact(director.save() + regimes.save())
		"observe":
			count = director.observe(call[1], call[2], Undertile.Numbers.part(call, 3, len(call)))
		"advance":
			count = director.advance(call[1])
		"finish":
			count = director.finish()
		"reset":
			director.reset()
		"step":
			regimes.step()
		"nudge":
			regimes.nudge(call[1], call[2])
		"restore":
			var cut = 1 + len(director.save())
			director.restore(Undertile.Numbers.part(call, 1, cut))
			regimes.restore(Undertile.Numbers.part(call, cut, len(call)))
	var names = PoolStringArray(fired).join("+") if count == null or count == len(fired) else "miscounted"
	var unknown = int(count != null and director.unknown)
	var words = [names, unknown, director.mode(), regimes.state(), len(regimes.sections()), exact(director.belief)]
	return "%s %d %s %s %d\t%s" % words
