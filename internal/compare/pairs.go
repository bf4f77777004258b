package compare

import (
	"fmt"

	"tensorctl/internal/operand"
)

// Pair is a name, and the arguments that open it on each side.
type Pair struct {
	Name             string
	Actual, Expected string
	// Lone is Missing or Extra if the name is on one side only. The other
	// argument is then where it would be.
	Lone Status
	Size int64 // about how many bytes there are to read
}

// Pairs matches the selected names of two collections: in the expected one's
// order, and then those that it lacks. With common, it keeps only names on both sides.
func Pairs(actual, expected *operand.Collection, selection operand.Selection, common bool) ([]Pair, error) {
	unpaired := map[string]operand.Member{}
	for _, m := range actual.Members {
		unpaired[m.Name] = m
	}
	var all []Pair
	for _, e := range expected.Members {
		pair := Pair{Name: e.Name, Actual: actual.Place(e.Name), Expected: e.Arg, Lone: Missing}
		if a, both := unpaired[e.Name]; both {
			pair.Actual, pair.Lone, pair.Size = a.Arg, "", a.Size+e.Size
			delete(unpaired, e.Name)
		}
		all = append(all, pair)
	}
	for _, a := range actual.Members {
		if _, extra := unpaired[a.Name]; extra {
			all = append(all, Pair{Name: a.Name, Actual: a.Arg, Expected: expected.Place(a.Name), Lone: Extra})
		}
	}

	var pairs []Pair
	selected := false
	for _, pair := range all {
		if selection.Takes(pair.Name) {
			if selected = true; !common || pair.Lone == "" {
				pairs = append(pairs, pair)
			}
		}
	}
	switch {
	case all == nil:
		return nil, fmt.Errorf("neither %s nor %s holds a .npy file, so there is nothing to compare; check the paths", actual.Path, expected.Path)
	case !selected:
		return nil, operand.NothingSelected(all[0].Name)
	case pairs == nil:
		return nil, fmt.Errorf("--common leaves nothing to compare: %s has %s, and %s has %s",
			actual.Path, operand.Names(actual.Members), expected.Path, operand.Names(expected.Members))
	}
	return pairs, nil
}
