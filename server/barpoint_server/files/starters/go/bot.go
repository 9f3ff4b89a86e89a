// A Barpoint bot. It picks the action whose outcome looks best.
package main

// worth says how well one side stands. More is better. Change this first.
func worth(variant string, side Side) int {
	if variant == "grasshopper" { // Go forward, build walls and bear them off.
		total := 40 * side.Off
		for i, checkers := range side.Points {
			total += i / 6 * checkers * checkers
		}
		return total
	}
	total := 10*side.Off - 25*(side.Reserve+side.Bar)
	for i, checkers := range side.Points { // Race home, and leave no checker alone.
		total -= (i + 1) * checkers
		if checkers == 1 {
			total -= 4
		}
	}
	return total
}

// choose gives the index of the first of the best actions.
func choose(prompt *Prompt) int {
	index, best := 0, 0
	for i, after := range prompt.Outcomes {
		lead := worth(prompt.Variant, after.You) - worth(prompt.Variant, after.Opponent)
		if i == 0 || lead > best {
			index, best = i, lead
		}
	}
	return index
}

func main() {
	play(choose)
}
