# undertile's runtime, in the GDScript that Godot 3 and 4 share. MIT licence.
# GDScript has no exceptions: a call that makes no sense pushes an error and changes nothing.
# Godot 3 rounds to 32 bits in min, max and clamp, so those are used only for whole numbers.

const MASK = 0xFFFFFFFF
const STRIDE = 0x9E3779B9


# The one random generator: a counter that goes up by STRIDE, and is then mixed.
class Chance:
	# MurmurHash3's finaliser. Its factors are signed, so that no product overflows.
	static func mixed(bits):
		bits = ((bits ^ (bits >> 16)) * -0x7A143595) & MASK
		bits = ((bits ^ (bits >> 13)) * -0x3D4D51CB) & MASK
		return bits ^ (bits >> 16)

	static func signed(bits):
		return bits - ((bits >> 31) << 32)


class Numbers:
	static func filled(count, value):
		var numbers = []
		for _k in count:
			numbers.append(value)
		return numbers

	# Array.slice differs between Godot 3 and 4.
	static func part(numbers, first, stop):
		var found = []
		for k in range(first, stop):
			found.append(numbers[k])
		return found

	static func floats(numbers):
		var found = []
		for number in numbers:
			found.append(float(number))
		return found

	# Whether these could be a state that a model with this fingerprint saved.
	static func are_saved(numbers, fingerprint, count):
		var sound = len(numbers) == count
		for number in numbers:
			sound = sound and (number is int or number is float) and not is_nan(number) and not is_inf(number)
		if not (sound and numbers[0] == fingerprint):
			push_error("this is not a saved state of this model")
			return false
		return true
