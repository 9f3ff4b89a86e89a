"""A whole bot. Try it: barpoint match acey-deucey first_bot.py random --matches 20"""

from barpoint_client import Prompt, run


def choose(prompt: Prompt) -> int:
    """Take checkers off if possible, and otherwise put the opponent's on the bar."""
    scores = [(after.you.off, after.opponent.bar) for after in prompt.outcomes]
    return scores.index(max(scores))


if __name__ == "__main__":
    run(choose, seek="acey-deucey", against="random")
