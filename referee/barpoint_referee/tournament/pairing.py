"""Who meets whom, in each format."""

from collections import Counter

from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.matching import Cost, cheapest_pairs
from barpoint_referee.tournament.rulings import AmendedPlan
from barpoint_referee.tournament.schedule import Format, Round, Tie


def next_rounds(ledger: Ledger) -> list[Round]:
    """The rounds that can be paired now: all of them at once where results do not matter."""
    plan = ledger.plan
    if len(ledger.rounds) == plan.rounds or ledger.finished:
        return []
    if not plan.format.goes_by_results:
        return fixed_rounds(ledger)[len(ledger.rounds) :]
    if not ledger.all_played:
        return []
    return [_swiss(ledger) if plan.format is Format.SWISS else _knockout(ledger)]


def fixed_rounds(amended: AmendedPlan) -> list[Round]:
    """All those of a round robin or a gauntlet."""
    bots = amended.plan.bots
    if amended.plan.format is Format.GAUNTLET:
        return _gauntlet(bots, same_seats=amended.plan.message.same_dice)
    rounds = _round_robin(amended.first_plan.bots)
    for late in map(bots.index, amended.late):
        ties = (_by_parity(bots, earlier, late) for earlier in range(late))
        rounds.append(Round(len(rounds) + 1, tuple(ties)))
    return rounds


def _round_robin(bots: tuple[str, ...]) -> list[Round]:
    """Bots i and j meet in round i + j, modulo the rounds. The one left over meets the last."""
    count = len(bots) - 1 + len(bots) % 2
    rounds = []
    for number in range(count):
        pairs = [(i, j) for i in range(count) if i < (j := (number - i) % count)]
        spare = next(i for i in range(count) if 2 * i % count == number)
        if count < len(bots):
            pairs.append((spare, count))
        ties = [_by_parity(bots, i, j) for i, j in pairs]
        rounds.append(Round(number + 1, tuple(ties), () if count < len(bots) else (bots[spare],)))
    return rounds


def _by_parity(bots: tuple[str, ...], earlier: int, later: int) -> Tie:
    """That gives each bot seat 0 first against half of the others."""
    first, second = bots[earlier], bots[later]
    return Tie(first, second) if (earlier + later) % 2 else Tie(second, first)


def _gauntlet(bots: tuple[str, ...], *, same_seats: bool) -> list[Round]:
    """Dice belong to seats, so opponents that share them must sit alike."""
    return [
        Round(number, (Tie(bots[0], other) if number % 2 or same_seats else Tie(other, bots[0]),))
        for number, other in enumerate(bots[1:], start=1)
    ]


def _swiss(ledger: Ledger) -> Round:
    """The matching that costs least. In order: a second bye, a rematch, a gap in scores, seats."""
    playing = (bot for bot in ledger.plan.bots if bot not in ledger.withdrawn)
    half_points = {bot: round(2 * ledger.score(bot)) for bot in playing}
    ranked = sorted(half_points, key=lambda bot: -half_points[bot])
    scores = [half_points[bot] for bot in ranked] + [0] * (len(ranked) % 2)  # the last is the bye
    met = Counter(frozenset(tie.bots) for tie in ledger.ties)
    leads = _seat_leads(ledger)

    def cost(high: int, low: int) -> Cost:
        first, gap = ranked[high], scores[high] - scores[low]
        if low == len(ranked):  # the bye goes to the lowest
            is_new = first in ledger.late and not ledger.ties_of(first)  # it has sat out already
            return Cost(ledger.byes(first) + is_new, 0, gap**2, 0, low - high)
        second = ranked[low]
        same_seat = max(0, leads[first] * leads[second])
        from_halves = (low - high - len(ranked) // 2) ** 2  # the top half meets the bottom half
        return Cost(0, met.get(frozenset((first, second)), 0), gap**2, same_seat, from_halves)

    pairs = cheapest_pairs(scores, cost)
    ties = (_seated(ranked[i], ranked[j], leads) for i, j in pairs if j < len(ranked))
    byes = (ranked[i] for i, j in pairs if j == len(ranked))
    return Round(len(ledger.rounds) + 1, tuple(ties), tuple(byes))


def _knockout(ledger: Ledger) -> Round:
    """The usual bracket, in which the best seeds meet last and get any byes."""
    plan, number = ledger.plan, len(ledger.rounds) + 1
    left = set(plan.bots)
    if ledger.rounds:
        winners = (ledger.winner(tie) for tie in ledger.ties if tie.round == number - 1)
        left = {*ledger.rounds[-1].byes, *filter(None, winners)}
    left -= ledger.withdrawn
    lines, leads = bracket(plan.bots), _seat_leads(ledger)
    ties, byes = [], []
    for start in range(0, len(lines), 2**number):
        meeting = [bot for bot in lines[start : start + 2**number] if bot and bot in left]
        if len(meeting) == 2:
            ties.append(_seated(meeting[0], meeting[1], leads))
        else:
            byes += meeting
    return Round(number, tuple(ties), tuple(byes))


def bracket(bots: tuple[str, ...]) -> list[str | None]:
    """The lines of a knockout from top to bottom. None is an empty line."""
    seeds = [0]
    while len(seeds) < len(bots):
        seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
    return [bots[seed] if seed < len(bots) else None for seed in seeds]


def _seat_leads(ledger: Ledger) -> Counter[str]:
    """How many more of its ties each bot has begun in seat 0 than in seat 1."""
    leads = Counter(tie.bots.first for tie in ledger.ties)
    leads.subtract(tie.bots.second for tie in ledger.ties)
    return leads


def _seated(one: str, other: str, leads: Counter[str]) -> Tie:
    return Tie(one, other) if leads[one] <= leads[other] else Tie(other, one)
