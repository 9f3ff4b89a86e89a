"""The environment. One step moves one checker, so that an action always means the same thing."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from barpoint_referee.errors import IllegalActionError, InputError, unknown
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.game import Game, Phase, Stakes
from barpoint_referee.rules.position import OFF, RESERVE, SIDE_SIZE
from barpoint_referee.rules.variant import CheckerMove, PartialAction
from barpoint_referee.state import State
from barpoint_referee.text.board import draw_board

AGENTS = ("seat_0", "seat_1")
_MOVES = 7 * (RESERVE + 1)  # the actions before the words: 7 times a checker's place, plus its step
_WORDS = ("1-1", "2-2", "3-3", "4-4", "5-5", "6-6", "roll", "double", "take", "drop")
_KINDS = [phase for phase in Phase if phase < Phase.ROLL]
_FIGURES = 2 * SIDE_SIZE + 6 + len(_KINDS) + 5
_LARGEST_FIGURE = 64


class Environment(AECEnv):  # type: ignore[misc]  # PettingZoo has no types
    """One game at a time. Rolls and passes are made for the agents."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "barpoint_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(self, terms: Terms, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *(modes := self.metadata["render_modes"])):
            raise unknown("render_mode", str(render_mode), modes)
        self.render_mode = render_mode
        self.possible_agents = list(AGENTS)
        self._terms, self._variant = terms, terms.variant
        self._random = np.random.default_rng()
        count = _MOVES + len(_WORDS)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, _LARGEST_FIGURE, (_FIGURES,), np.int8),
                action_mask=spaces.Box(0, 1, (count,), np.int8),
            )
            for agent in AGENTS
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.agents = list(AGENTS)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0), dict.fromkeys(AGENTS, 0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self._decisions = 0
        first, second = (1 + self._random.choice(6, 2, replace=False)).tolist()
        stakes = self._variant.next_stakes(Stakes(), (0, 0))
        self._play_on(self._variant.start(int(second > first), (first, second), stakes))

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        offered = list(self._offered())
        if action is None or action not in offered:
            raise IllegalActionError(f"{action!r} is not legal here: choose from {offered}")
        index: int | None = offered.index(int(action))
        if self._game.phase is Phase.MOVE:
            self._picks.append(offered.index(int(action)))
            self._built = self._actions.build(self._picks)
            index = self._built.action
        if index is None:
            self._tell_moves()
        else:
            self._decisions += 1
            self._play_on(self._variant.after_action(self._game, self._actions, index))

    def observe(self, agent: str) -> dict[str, Any]:
        game, seat = self._game, AGENTS.index(agent)
        position = self._built.position if seat == game.seat else self._built.position.swapped()
        dice = list(game.dice or ())
        dice *= 2 if len(set(dice)) == 1 else 1
        used = [move.die for move in self._built.made]
        cube, is_over = game.stakes.cube, game.result or self.truncations.get(agent, True)
        figures = [
            *(*position.you, *position.opponent),
            *(dice.count(die) - used.count(die) for die in range(1, 7)),
            *(game.phase is kind for kind in _KINDS),
            *(seat == game.seat, game.dice_named, cube.value if cube else 0),
            *(bool(cube and cube.owner == each) for each in (seat, 1 - seat)),
        ]
        mask = np.zeros(_MOVES + len(_WORDS), np.int8)
        mask[list(self._offered()) if seat == game.seat and not is_over else []] = 1
        return {"observation": np.array(figures, np.int8), "action_mask": mask}

    def render(self) -> str | None:
        if self.render_mode is None:
            raise InputError('to draw the board, make the environment with render_mode="ansi"')
        position = self._built.position.swapped() if self._game.seat else self._built.position
        text = "\n".join(draw_board(self._variant.course, position, 0, AGENTS, self._game.stakes))
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        """It holds nothing."""

    def _offered(self) -> dict[int, str]:
        """The legal actions, each with its text."""
        if self._game.phase in (Phase.MOVE, Phase.OVER):
            return {_number_of(move): move.text for move in self._built.choices}
        return {_MOVES + _WORDS.index(word): word for word in self._actions.texts()}

    def _tell_moves(self) -> None:
        moves = self._offered()
        self.infos = {agent: {"state": self._state, "moves": moves} for agent in AGENTS}

    def _play_on(self, game: Game) -> None:
        """Roll and pass until a seat must decide, or the game is over."""
        variant = self._variant
        while not game.result:
            if game.phase is Phase.ROLL:
                first, second = self._random.integers(1, 7, 2).tolist()
                game = variant.after_roll(game, (first, second))
            elif actions := variant.actions(game):
                self._actions = actions
                break
            else:
                game = variant.after_pass(game)
        self._game, self.agent_selection = game, AGENTS[game.seat]
        self._picks: list[int] = []
        self._state = State(variant, game)
        if result := game.result:
            self._built = PartialAction(game.position, [], [], None)
            for seat, agent in enumerate(AGENTS):
                self.rewards[agent] = result.points if seat == result.winner else -result.points
                self.terminations[agent] = True
            self._accumulate_rewards()
        else:
            self._built = self._actions.build([])
            self.truncations = dict.fromkeys(
                AGENTS, 0 < self._terms.max_decisions <= self._decisions
            )
        self._tell_moves()


def make_environment(terms: Terms, render_mode: str | None) -> Any:
    return OrderEnforcingWrapper(Environment(terms, render_mode))


def _number_of(move: CheckerMove) -> int:
    """The step is the die, or without dice the target's place in its quarter, or 0 to leave."""
    return 7 * move.source + (move.die or (0 if move.target == OFF else (move.target - 1) % 6 + 1))
