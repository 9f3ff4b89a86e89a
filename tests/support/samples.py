"""The sample bots in other languages, as `make samples` builds them."""

import shlex
import shutil

import pytest

from tests.support.commands import ROOT

QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]  # a short life repays no compiling

# The toolchain, the program that it builds, and what runs that.
SAMPLES = {
    "go": ("go", "bot", []),
    "typescript": ("npm", "dist/bot.js", ["node"]),
    "rust": ("cargo", "target/debug/bot", []),
    "java": ("mvn", "target/bot.jar", ["java", *QUICK_JVM, "-jar"]),
}


def sample_command(language):
    toolchain, program, runner = SAMPLES[language]
    if not shutil.which(toolchain):
        pytest.skip(f"the {language} sample needs {toolchain}, which is not installed")
    path = ROOT / "clients" / language / program
    assert path.exists(), f"the {language} sample is not built: run make samples"
    return [*runner, str(path)]


def sample_spec(language):
    return f"{language}=grpc:{shlex.join(sample_command(language))}"
