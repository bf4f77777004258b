# Counts the instructions for each element in the main loop of each elementwise NEON routine, fold and matrix tile.
# An element of a matrix product is one multiplication with its addition.

/^TEXT/ {
	name = $2
	gsub(/^[^a-z]*|NEON.*/, "", name)
	label = ""
}
name != "shuffle" && /^(trip|steps):/ || name !~ /Tile|Along/ && /^step:/ {
	label = substr($1, 1, length($1) - 1)
	count = 0
	next
}
label && NF { count++ }
label && $1 == "SUBS" { steps = substr($2, 2) + 0 }
label && $2 == label {
	if (name ~ /Tile/) {
		split(name, sides, /[^0-9]+/)
		steps *= sides[2] * sides[3]
	} else if (label == "step") {
		steps *= strip(name)
	}
	printf "%-26s %6.2f\n", name, count / steps
	label = ""
}

# strip returns how many numbers a step of a fold takes. Its accumulators fill 128 bytes, and a sum's are float64.
function strip(name, bits) {
	bits = name
	if (sub(/^greatestKeyF?/, "", bits))
		return 128 * 8 / bits
	return name ~ /ByFours/ ? 4 * 16 : 16
}
