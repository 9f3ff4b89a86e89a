"""A contest that is under way, for the tests that leave its terms alone."""

from tests.server.web.static.steps import start_page
from tests.server.web.support import MARKUP
from tests.support.contest import HEAD, ServedContest
from tests.support.visitor import Visitor

CODE = "sesame"
TEXT = f"""{HEAD}sign_up = "code"
code = "{CODE}"
about = "about.md"
deadline = 2100-01-15T12:00:00Z
max_decisions = 10
limits.upload_size = "1M"
baselines.novice = "cmd:while read -r line; do echo 0; done"
"""
ABOUT = f"Beat the **novice**. Ask in [the forum](https://example.org/forum).\n\n{MARKUP}\n"


class Course(ServedContest):
    """The foxes are on its ladder."""

    def __init__(self, shell):
        shell.write("about.md", ABOUT)
        super().__init__(shell, TEXT, least_matches=2)
        start_page(self.url)
        self.join("foxes")
        self.hand_in("foxes")
        self.at_rest(2)

    def join(self, name):
        self.tokens[name] = self.call("Join", "", name=name, code=CODE).token

    def matches(self, **filters):
        return [each["match_id"] for each in Visitor(self.url).get("matches", **filters)["matches"]]
