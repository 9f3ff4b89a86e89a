package main

import (
	"bufio"
	"encoding/json"
	"log"
	"math"
	"os"
)

// Side is one seat's checkers.
type Side struct {
	Points            []int
	Reserve, Bar, Off int
	ScoredLast        bool `json:"scored_last"`
}

// Position is where every checker is.
type Position struct{ You, Opponent Side }

// Prompt is one decision. Keys that have no field here are skipped.
type Prompt struct {
	MatchID       string `json:"match_id"`
	Seq           uint32
	Variant, Kind string
	Position      Position
	Dice          []int
	Actions       []string
	Outcomes      []Position
	BotSeed       uint32 `json:"bot_seed"`
}

// play answers Barpoint's lines until they end.
func play(choose func(*Prompt) int) {
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, math.MaxInt)       // A prompt can take megabytes.
	output := json.NewEncoder(os.Stdout) // It has no buffer to flush.
	for input.Scan() {
		var message struct {
			Hello  *struct{}
			Prompt *Prompt
		}
		if err := json.Unmarshal(input.Bytes(), &message); err != nil {
			log.Println("skipped a line:", err)
		} else if message.Hello != nil {
			output.Encode(map[string]any{"detail": "outcomes"})
		} else if p := message.Prompt; p != nil {
			output.Encode(map[string]any{"match_id": p.MatchID, "seq": p.Seq, "index": choose(p)})
		}
	}
}
