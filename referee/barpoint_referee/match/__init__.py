"""One match as a state machine, with its terms, clocks, dice, prompts and replay."""
