"""How long the tests that draw their cases at random go on."""

import os

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))  # multiplies the number of cases
