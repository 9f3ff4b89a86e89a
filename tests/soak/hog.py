"""A bot that needs 80% of its time, in CPU, beside one that takes all that a sandbox allows."""

import json

from tests.support.folders import write_folder

_MOVE_MS = 500
# With no lag allowance, the fifth of its time that it leaves is all that it has in hand.
_TERMS = ("--clock", f"move={_MOVE_MS}ms,lag=0", "--max-decisions", 4, "--sandbox", "--json")

CAREFUL = f"""
import time

def choose(prompt):
    until = time.process_time() + 0.8 * {_MOVE_MS} / 1000
    while time.process_time() < until:
        pass
    return 0
"""

# It stays just within each limit, so that it plays on. Its 48 children never stop thinking.
HOG = r"""#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void woken(int number) {}

int main(int count, char **arguments) {
    size_t memory = 300 << 20, size = 0;
    char *kept = memset(malloc(memory), 1, memory), *line = NULL;
    int go[2];
    fwrite(kept, 1, 48 << 20, fopen("/tmp/full", "w"));
    if (pipe(go)) return 1;
    for (int child = 0; child < 48; child++) {
        if (fork()) continue;
        cpu_set_t every;
        memset(&every, 0xff, sizeof every);
        close(go[1]);
        if (read(go[0], kept, 1)) return 1;
        setsid();
        sched_setaffinity(0, sizeof every, &every);
        if (count > 1) {
            struct sigevent wake = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
            struct itimerspec often = {{0, 150000000}, {0, 150000000}}; /* past its turn */
            timer_t timer;
            signal(SIGCONT, woken);
            timer_create(CLOCK_MONOTONIC, &wake, &timer);
            timer_settime(timer, 0, &often, NULL);
        }
        for (volatile size_t at = 0;; at = (at + 4160) % memory) kept[0] += kept[at];
    }
    for (int lines = 0; getline(&line, &size, stdin) > 0; lines++) {
        fwrite(kept, 1, 1 << 16, stderr);
        if (lines == 1) close(go[1]);
        if (lines) usleep(50000); /* so that its children are at work when it answers */
        puts("0");
        fflush(stdout);
    }
}
"""


def beside_a_hog(shell, sizes, report):
    write_folder(shell.folder, {"careful.py": CAREFUL, "hog.c": HOG})
    for flags in ([], ["--cores", "auto"]):
        _play(shell, report, "hog.c", "max_decisions", "--matches", sizes.hog_matches, *flags)
    _play(shell, report, "hog.c --wakes-itself", "crashed", "--matches", 4)


def _play(shell, report, hog, ending, *flags):
    runner = shell.start("match", "backgammon", "careful.py", hog, *_TERMS, *flags, real_start=True)
    assert runner.popen.wait() == 0, runner.stderr
    played = json.loads(runner.stdout)
    careful, _ = played["bots"]
    mean = careful["thinking_ms"] / max(1, careful["decisions"])
    report.claim(
        not careful["forfeit_losses"] and set(played["endings"]) == {ending},
        f"beside `{hog}`, with {' '.join(map(str, flags))}: {careful['forfeit_losses']} forfeits "
        f"in {careful['decisions']} decisions, of {mean:.0f} ms "
        f"on average; the endings were {played['endings']}",
    )
