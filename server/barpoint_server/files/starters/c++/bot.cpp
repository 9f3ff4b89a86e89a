// A Barpoint bot. It picks the action whose outcome looks best.
#include <algorithm>
#include <iostream>

#include "json.hpp"

// How well one side stands. More is better. Change this first.
long long worth(const std::string& variant, const Json& side) {
    bool hopper = variant == "grasshopper";
    auto off = side["off"].integer(), waiting = side["reserve"].integer() + side["bar"].integer();
    auto total = hopper ? 40 * off : 10 * off - 25 * waiting;
    for (int i = 0; i < 24; i++) {
        auto n = side["points"][i].integer();
        // In Grasshopper, go forward and build walls. With dice, race home and leave none alone.
        total += hopper ? i / 6 * n * n : -(i + 1) * n - (n == 1 ? 4 : 0);
    }
    return total;
}

// The index of the first of the best actions.
std::size_t choose(const Json& prompt) {
    const std::string& variant = prompt["variant"].text();
    std::vector<long long> leads;
    for (const Json& after : prompt["outcomes"].items()) {
        leads.push_back(worth(variant, after["you"]) - worth(variant, after["opponent"]));
    }
    return std::max_element(leads.begin(), leads.end()) - leads.begin();
}

int main() {
    std::ios::sync_with_stdio(false);  // Long lines are read much faster.
    for (std::string line; std::getline(std::cin, line);) {
        const Json message = Json::parse(line);
        if (!message["hello"].is_null()) {
            std::cout << R"({"detail": "outcomes"})" << std::endl;  // std::endl flushes.
        } else if (const Json& prompt = message["prompt"]; !prompt.is_null()) {
            std::size_t index = choose(prompt);
            std::cout << R"({"match_id": )" << Json::quote(prompt["match_id"].text())
                      << R"(, "seq": )" << prompt["seq"].integer()
                      << R"(, "index": )" << index << "}" << std::endl;
        }
    }
}
