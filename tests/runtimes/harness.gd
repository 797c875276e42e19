# Runs scripts under Godot 3. It reads and writes decimals inexactly, so a number is "#" and its bytes in base64.
extends SceneTree

const Undertile = preload("undertile.gd")


func _init():
	var file = File.new()
	for name in OS.get_environment("CASES").split(" "):
		var script = []
		file.open(name + ".script", File.READ)
		for line in file.get_as_text().split("\n"):
			script.append([])
			for field in line.split("\t"):
				script[-1].append(number(field) if field.begins_with("#") else field)
		file.open(name + ".answers", File.WRITE)
		file.store_string(answer_all(load("res://%s.gd" % name).create(), script))
		file.close()
	quit()


func answer_all(_model, _script):
	return ""


func number(field):
	var buffer = StreamPeerBuffer.new()
	buffer.data_array = Marshalls.base64_to_raw(field.substr(1))
	return buffer.get_double()


func exact(numbers):
	var buffer = StreamPeerBuffer.new()
	for each in numbers:
		buffer.put_double(each)
	return "doubles(%s)" % Marshalls.raw_to_base64(buffer.data_array)
