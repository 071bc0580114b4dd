// As much of JSON as the protocol needs. Requests are parsed into a tree, and answers are written
// as text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pertinent {

struct Json {
    enum class Kind : char { word, string, array, object };

    Kind kind = Kind::word;
    // Of a string, or of a word: a number, `true`, `false` or `null`.
    std::string text = "null";
    std::vector<Json> items;
    // Of an object, one for each item.
    std::vector<std::string> keys;

    static Json parse(std::string_view text);

    // Both give `null` for what is not there.
    [[nodiscard]] const Json& at(std::size_t position) const;
    [[nodiscard]] const Json& get(std::string_view key) const;

    [[nodiscard]] bool is(std::string_view word) const {
        return kind == Kind::word && text == word;
    }
};

// Whether bytes are UTF-8.
bool is_text(std::string_view bytes);

// A JSON string, with U+FFFD for each byte that is not UTF-8.
std::string in_quotes(std::string_view bytes);

std::string array(const std::vector<std::string>& items);

// Thrown to end a call with this line for its answer.
struct Answer {
    std::string line;
};

// The result does not have its shape.
[[noreturn]] void unfit(std::string_view shown);

// There is no way to make the call, or to tell what it returned.
[[noreturn]] void impossible(std::string_view why);

struct Whole {
    bool negative;
    unsigned long long magnitude;
};

Whole to_whole(const Json& wire);
std::string from_whole(Whole number);
long double to_decimal(const Json& wire);
std::string from_decimal(long double number);
char32_t to_character(const Json& wire);
std::string encoded(char32_t character);

}  // namespace pertinent
