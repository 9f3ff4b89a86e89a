// The JSON that the server sends, as far as the page reads it. The JSDoc comments use these names.

type Markup = import("preact").ComponentChildren;
type Filters = Record<string, string>;

interface ViewProps {
  parts: string[];
  filters: Filters;
  session: Session;
}
interface Session {
  team: string | null;
  host: boolean;
  private: boolean;
  contest: string | null;
  takes_teams: boolean;
  sign_up: string;
  needs_https?: boolean;
  referee: string | null;
}
interface Index {
  variants: Record<string, string>;
  endings: string[];
  tournaments: string[];
}

// Matches

type Place = number | "reserve" | "bar" | "off";
interface Side {
  points: number[];
  reserve: number;
  bar: number;
  off: number;
  scored_last: boolean;
}
interface Position {
  you: Side;
  opponent: Side;
}
interface Clock {
  bank_ms: number;
  increment_ms: number;
  delay_ms: number;
  lag_ms: number;
}
interface Started {
  variant: string;
  bots: string[];
  points: number;
  clock: Clock;
  seat_clocks?: Clock[];
  dice_commitment: string;
  tournament: string;
  round: number;
  max_decisions?: number;
  rematch_of?: string;
  contest?: { versions: number[]; challenge: number };
  guest?: boolean;
  opening?: Position;
  imported?: boolean;
}
interface Acted {
  seat: number;
  kind: string;
  action: string;
  position: Position;
  charged_ms: number;
  thinking_ms: number;
  by_referee: boolean;
  comment: string;
  cube: number;
}
interface Ended {
  result: string;
  ending: string;
}
interface LogEvent {
  seq: number;
  at: string;
  match_started?: Started;
  game_started?: {
    number: number;
    first_seat: number;
    position: Position;
    crawford: string;
    cube: number;
  };
  rolled?: { seat: number; dice: number[] };
  acted?: Acted;
  passed?: { seat: number };
  refused?: { seat: number; charged_ms: number };
  presence?: { seat: number; change: string };
  game_ended?: Ended & { points: number };
  match_ended?: Ended;
}
interface Entry {
  event: LogEvent;
  text: string;
  remark?: string;
  positions?: string[];
}
interface MatchRuling {
  number: number;
  text: string;
  reason: string;
}
interface Unanswered {
  seq: number;
  seat: number;
  thinking_ms: number;
}
interface Game {
  title: string;
  course: string;
  guide: string[];
  options: Record<string, string>;
}
interface WholeMatch extends Game {
  match_id: string;
  clock: string;
  check: { ok: boolean; fault: string } | null;
  unanswered: Unanswered | null;
  rulings: MatchRuling[];
  rematch: string | null;
  entries: Entry[];
}
interface Finding {
  seq: number;
  seat: number;
  luck: number | null;
  error: number | null;
  better: string | null;
  better_position?: Position;
  value: number;
  win_chance: number | null;
  match_chance: number | null;
  mark: string;
}
interface Analysis {
  judge: string;
  findings: Finding[];
}
interface Summary {
  match_id: string;
  title: string;
  course: string;
  started: Started;
  started_at: string;
  ended?: Ended;
  ended_at?: string;
  outcome: string;
  rulings: MatchRuling[];
}
interface MatchPage {
  matches: Summary[];
  next_before: number | null;
  bot: string;
  total: number;
  results: Record<string, number>;
}
interface Live {
  version: number;
  total: number;
  matches: (Summary & { recent: LogEvent[] })[];
}
interface Turn {
  seq: number;
  seat: number;
  time_left_ms: number | null;
  waited_ms: number;
  heardAt: number;
}

// Tournaments

interface Rated {
  elo: number | null;
  elo_low: number | null;
  elo_high: number | null;
}
interface Results {
  wins: number;
  draws: number;
  losses: number;
}
interface Standing extends Rated, Results {
  name: string;
  rank: number;
  score: number;
  tie_breaks: Record<string, number>;
  forfeit_losses: number;
  points_per_game: number | null;
  adjusted_points_per_game?: number | null;
  adjusted_elo?: number | null;
  adjusted_elo_low?: number | null;
  adjusted_elo_high?: number | null;
  withdrawn: boolean;
  replaced: boolean;
  failure: string | null;
  digest: string | null;
}
interface Tie {
  bots: string[];
  scores: number[];
  remaining: number;
  winner?: string | null;
}
interface Round {
  number: number;
  ties: Tie[];
  byes: string[];
}
interface Ruling {
  at: string;
  text: string;
  reason?: string;
  match_ids: string[];
}
interface Standings {
  name: string;
  variant: string;
  rules: Record<string, string>;
  format: string;
  status: string;
  clock: string;
  clock_for: Record<string, string>;
  max_decisions: number;
  same_dice: boolean;
  openings: number;
  matches_per_tie: number;
  extended_from: number | null;
  late_entrants: Record<string, number>;
  matches: number;
  remaining: number;
  endings: Record<string, number>;
  bots: Standing[];
  crosstable: Record<string, Record<string, number>>;
  bracket: string[] | null;
  round_count: number;
  rounds: Round[];
  rulings: Ruling[];
  sprt: { e0: number; e1: number; llr: number; pairs: number; upper_bound: number } | null;
  luck?: { judge: string };
  comparison: { conclusion: string } | null;
}
interface Progress {
  refereed: boolean;
  absent: string[];
  running: { match_id: string; round: number; bots: string[] }[];
}

// Contests

interface LadderRow extends Rated {
  rank: number;
  name: string;
  baseline: boolean;
  version: number;
  matches: number;
  settled: boolean;
}
type TextNode = string | { tag: string; attributes: Filters; children: TextNode[] };
interface UploadLimits {
  bytes: number;
  unpacked_bytes: number;
  files: number;
  litter: string;
}
interface Contest extends Game {
  name: string;
  status: string;
  deadline: string | null;
  about: string;
  about_nodes: TextNode[];
  terms: {
    entry: string;
    clock: string;
    points: number;
    random_opening: number;
    final: { format: string; top?: number };
  };
  limits: Record<string, string | number>;
  programs: Record<string, string>;
  packages: Record<string, string>;
  withdrawn: string[];
  ladder: LadderRow[];
  final: string | null;
  rulings: Ruling[];
  starters: Record<string, string>;
  upload: UploadLimits;
}
interface HistoryPoint {
  at: string;
  version: number;
  elo: number;
  elo_low: number;
  elo_high: number;
}
interface TeamRecord {
  name: string;
  baseline: boolean;
  withdrawn: boolean;
  version: number | null;
  versions: (Rated & { version: number; at: string; matches: number })[];
  history: HistoryPoint[];
  opponents: (Results & { name: string; active: Results })[];
}
interface Submission {
  team: string;
  version: number;
  digest: string;
  message: string;
  at: string;
  status: string;
  error: string;
  rating?: Rated & { matches: number };
}
interface BotOutput {
  version: number;
  match_id: string;
  outcome: string;
  text: string;
  decisions: { seq: number; text: string }[];
}
interface OpenChallenge {
  number: number;
  team: string;
  opponent: string;
  matches: number;
}
interface TeamAtHost {
  name: string;
  latest: Submission;
  active: Submission | null;
  forfeits: Record<string, number>;
}
interface ContestAtHost {
  status: string;
  deadline: string | null;
  terms: { entry: string };
  warnings: string[];
  withdrawn: string[];
  open_challenges: OpenChallenge[];
  waiting: Submission[];
  rulings: Ruling[];
  teams: TeamAtHost[];
  final: string | null;
}
interface TokenHolder {
  name: string;
  revoked: boolean;
  streams: number;
}
interface Health {
  commits: boolean;
  clocks: boolean;
  running: number;
  cores: number;
  load: number;
  free_bytes: number;
}
interface HostDocument {
  bots: TokenHolder[];
  health: Health;
  contest: ContestAtHost | null;
}

// A person's seat

interface Opponent {
  name: string;
  kind: string;
  variant: string;
}
interface CheckerMove {
  source: Place;
  target: Place;
  text: string;
  die: number;
}
interface Decision {
  seq: number;
  kind: string;
  dice: number[];
  words: string[];
  picks: number[];
  position: Position;
  made: CheckerMove[];
  choices: CheckerMove[];
  index: number | null;
  time_left_ms: number;
}
interface Seat {
  match_id: string | null;
  decision: Decision | null;
}
