"""`random`: any legal action, each as likely as the next."""

from barpoint.v1 import play_pb2


def choose(prompt: play_pb2.Prompt) -> int:
    return prompt.bot_seed % prompt.action_count
