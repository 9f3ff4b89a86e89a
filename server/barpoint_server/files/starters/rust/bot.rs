//! A Barpoint bot. It picks the action whose outcome looks best.
mod json;
use json::Json;

/// How well one side stands. More is better. Change this first.
fn worth(variant: &str, side: &Json) -> i64 {
    let off = side["off"].integer();
    let points = (0..).zip(side["points"].items().iter().map(Json::integer));
    if variant == "grasshopper" {
        // Go forward, build walls and bear them off.
        return 40 * off + points.map(|(i, n)| i / 6 * n * n).sum::<i64>();
    }
    // Race home, and leave no checker alone.
    let costs = points.map(|(i, n)| (i + 1) * n + if n == 1 { 4 } else { 0 });
    10 * off - 25 * (side["reserve"].integer() + side["bar"].integer()) - costs.sum::<i64>()
}

/// The index of the first of the best actions.
fn choose(prompt: &Json) -> usize {
    let (variant, outcomes) = (prompt["variant"].text(), prompt["outcomes"].items());
    let lead = |after: &Json| worth(variant, &after["you"]) - worth(variant, &after["opponent"]);
    let best = (0..outcomes.len()).min_by_key(|&i| -lead(&outcomes[i]));
    best.unwrap_or(0)
}

fn main() {
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let message = Json::parse(&line);
        let prompt = &message["prompt"];
        if !message["hello"].is_null() {
            println!(r#"{{"detail": "outcomes"}}"#); // Rust flushes each line.
        } else if !prompt.is_null() {
            let id = json::quote(prompt["match_id"].text());
            let (seq, index) = (prompt["seq"].integer(), choose(prompt));
            println!(r#"{{"match_id": {id}, "seq": {seq}, "index": {index}}}"#);
        }
    }
}
