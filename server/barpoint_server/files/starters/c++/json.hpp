// Reads JSON, as in Json::parse(line)["prompt"]["dice"][0].integer(). Text is UTF-8.
// What is missing is null, and a value of another type reads as 0, false or empty.
#pragma once

#include <cctype>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

class Json {
public:
    using Items = std::vector<Json>;
    using Members = std::vector<std::pair<std::string, Json>>;

    // Null if the line is not JSON.
    static Json parse(const std::string& line);

    // The text as a JSON string.
    static std::string quote(std::string_view text) {
        std::string quoted = "\"";
        for (unsigned char c : text) {
            if (c < ' ' || c == '"' || c == '\\') {
                quoted += {'\\', 'u', '0', '0', HEX[c / 16], HEX[c % 16]};
            } else {
                quoted += static_cast<char>(c);
            }
        }
        return quoted + '"';
    }

    bool is_null() const { return value.index() == 0; }
    bool boolean() const { return as<bool>(); }
    double number() const { return as<double>(); }
    long long integer() const { return static_cast<long long>(number()); }
    const std::string& text() const { return as<std::string>(); }
    const Items& items() const { return as<Items>(); }
    const Members& members() const { return as<Members>(); }

    const Json& operator[](std::size_t index) const {
        return index < items().size() ? items()[index] : empty<Json>();
    }

    const Json& operator[](std::string_view key) const {
        for (const auto& [name, member] : members()) {
            if (name == key) return member;
        }
        return empty<Json>();
    }

private:
    struct Reader;
    static constexpr std::string_view HEX = "0123456789abcdef";
    std::variant<std::monostate, bool, double, std::string, Items, Members> value;

    template <class T>
    static const T& empty() {
        static const T nothing{};
        return nothing;
    }

    template <class T>
    const T& as() const {
        const T* found = std::get_if<T>(&value);
        return found ? *found : empty<T>();
    }
};

struct Json::Reader {
    struct NotJson {};
    const char* at;  // The line ends with a zero byte.

    void skip_spaces() {
        while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n') at++;
    }

    bool take(std::string_view word) {
        skip_spaces();
        for (std::size_t i = 0; i < word.size(); i++) {
            if (at[i] != word[i]) return false;
        }
        at += word.size();
        return true;
    }

    void expect(std::string_view word) {
        if (!take(word)) throw NotJson();
    }

    Json read() {
        Json json;
        if (take("{")) json.value = read_members();
        else if (take("[")) json.value = read_items();
        else if (take("\"")) json.value = read_text();
        else if (take("true")) json.value = true;
        else if (take("false")) json.value = false;
        else if (!take("null")) json.value = read_number();
        return json;
    }

    Members read_members() {
        Members members;
        while (!take("}")) {
            if (!members.empty()) expect(",");
            expect("\"");
            std::string key = read_text();
            expect(":");
            members.emplace_back(std::move(key), read());
        }
        return members;
    }

    Items read_items() {
        Items items;
        while (!take("]")) {
            if (!items.empty()) expect(",");
            items.push_back(read());
        }
        return items;
    }

    double read_number() {
        char* end;
        double number = std::strtod(at, &end);
        if (end == at) throw NotJson();
        at = end;
        return number;
    }

    char next() {
        if (!*at) throw NotJson();
        return *at++;
    }

    std::size_t index_in(std::string_view choices, char c) {
        std::size_t index = choices.find(c);
        if (index == choices.npos) throw NotJson();
        return index;
    }

    std::string read_text() {
        std::string text;
        for (char c; (c = next()) != '"';) {
            if (c != '\\') text += c;
            else if ((c = next()) == 'u') append_utf8(text, read_code_point());
            else text += "\"\\/\b\f\n\r\t"[index_in("\"\\/bfnrt", c)];
        }
        return text;
    }

    unsigned read_hex() {
        unsigned code = 0;
        for (int i = 0; i < 4; i++) {
            code = code * 16 + index_in(HEX, std::tolower(static_cast<unsigned char>(next())));
        }
        return code;
    }

    // A character past U+FFFF comes as two escapes. Half of such a pair reads as U+FFFD.
    unsigned read_code_point() {
        unsigned code = read_hex();
        if (code < 0xD800 || code > 0xDFFF) return code;
        if (code < 0xDC00 && at[0] == '\\' && at[1] == 'u') {
            Reader ahead{at + 2};
            if (unsigned low = ahead.read_hex(); low >= 0xDC00 && low <= 0xDFFF) {
                at = ahead.at;
                return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
            }
        }
        return 0xFFFD;
    }

    static void append_utf8(std::string& text, unsigned code) {
        const unsigned first_byte[] = {0, 0xC0, 0xE0, 0xF0};
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text += static_cast<char>(first_byte[more] | code >> 6 * more);
        while (more--) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
    }
};

inline Json Json::parse(const std::string& line) {
    try {
        Reader reader{line.c_str()};
        Json json = reader.read();
        reader.skip_spaces();
        if (!*reader.at) return json;
    } catch (const Reader::NotJson&) {
    }
    return Json();
}
