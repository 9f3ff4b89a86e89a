// A Barpoint bot. It picks the action whose outcome looks best.
import { createInterface } from "node:readline";

// How well one side stands. More is better. Change this first.
function worth(variant, side) {
  const hopper = variant === "grasshopper";
  let total = hopper ? 40 * side.off : 10 * side.off - 25 * (side.reserve + side.bar);
  side.points.forEach((n, i) => {
    // In Grasshopper, go forward and build walls. With dice, race home and leave no checker alone.
    total += hopper ? Math.floor(i / 6) * n * n : -(i + 1) * n - (n === 1 ? 4 : 0);
  });
  return total;
}

// The index of the first of the best actions.
function choose({ variant, outcomes }) {
  const leads = outcomes.map((after) => worth(variant, after.you) - worth(variant, after.opponent));
  return leads.indexOf(leads.reduce((a, b) => Math.max(a, b)));
}

function parse(line) {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { hello, prompt } = parse(line);
  if (hello) {
    console.log(JSON.stringify({ detail: "outcomes" }));
  } else if (prompt) {
    const { match_id, seq } = prompt;
    console.log(JSON.stringify({ match_id, seq, index: choose(prompt) }));
  }
}
