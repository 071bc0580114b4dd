// The JSON parser, UTF-8, and the conversions of numbers that wire.hpp declares.
#include "wire.hpp"

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace pertinent {
namespace {

// A larger integer is sent as a string, since many JSON readers would round it.
constexpr unsigned long long largest_json_integer = 1ULL << 53U;

const Json& null() {
    static const Json value;
    return value;
}

// Consumes the next character if it is the expected one, and says whether it was.
bool skip(std::string_view& input, char expected) {
    if (input.empty() || input.front() != expected) {
        return false;
    }
    input.remove_prefix(1);
    return true;
}

// Consumes and returns `count` characters, or all that are left if there are fewer.
std::string_view take(std::string_view& input, std::size_t count) {
    const std::string_view taken = input.substr(0, count);
    input.remove_prefix(taken.size());
    return taken;
}

// Parses what follows a backslash. Requests use `\u` only for control characters, so there are no
// surrogates to join.
std::string parse_escape(std::string_view& input) {
    const std::string_view letter = take(input, 1);
    if (letter == "u") {
        const std::string digits(take(input, 4));
        return to_utf8(static_cast<char32_t>(std::strtoul(digits.c_str(), nullptr, 16)));
    }

    constexpr std::string_view letters = "btnfr";
    constexpr std::string_view meanings = "\b\t\n\f\r";
    const std::size_t index = letters.find(letter);
    return std::string(index == std::string_view::npos ? letter : meanings.substr(index, 1));
}

// Parses what follows an opening quote.
std::string parse_string(std::string_view& input) {
    std::string text;
    while (!input.empty() && !skip(input, '"')) {
        if (skip(input, '\\')) {
            text += parse_escape(input);
        } else {
            text += take(input, input.find_first_of("\\\""));
        }
    }
    return text;
}

// Parses any value. Requests have no space between their tokens.
Json parse_value(std::string_view& input) {
    if (skip(input, '"')) {
        return {Json::Kind::string, parse_string(input), {}, {}};
    }

    if (skip(input, '{')) {
        Json object{Json::Kind::object, "", {}, {}};
        while (!input.empty() && !skip(input, '}')) {
            object.keys.push_back(parse_value(input).text);
            skip(input, ':');
            object.items.push_back(parse_value(input));
            skip(input, ',');
        }
        return object;
    }

    if (skip(input, '[')) {
        Json list{Json::Kind::array, "", {}, {}};
        while (!input.empty() && !skip(input, ']')) {
            list.items.push_back(parse_value(input));
            skip(input, ',');
        }
        return list;
    }

    // A word takes at least one character, so that the loops above end on any input.
    const std::string_view word = take(input, input.find_first_of(",]}", 1));
    return {Json::Kind::word, std::string(word), {}, {}};
}

struct Decoded {
    char32_t character;
    // How many bytes the character takes, or 0 if the bytes are not UTF-8.
    std::size_t length;
};

// Decodes the first character of some bytes, which must not be empty.
Decoded decode(std::string_view bytes) {
    const auto first = static_cast<unsigned char>(bytes.front());
    if (first < 0x80) {
        return {first, 1};
    }

    std::size_t length = 2;
    if (first >= 0xf0) {
        length = 4;
    } else if (first >= 0xe0) {
        length = 3;
    }
    char32_t character = first & (0x7fU >> length);
    for (const char byte : bytes.substr(1, length - 1)) {
        character = character << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
    }

    // Encoding the character again shows up every malformed, short or overlong sequence.
    const bool is_scalar = character < 0xd800 || (character > 0xdfff && character < 0x110000);
    const bool is_valid = is_scalar && to_utf8(character) == bytes.substr(0, length);
    return {character, is_valid ? length : 0};
}

// How many bytes follow the first in the UTF-8 form of a character.
unsigned continuation_bytes(char32_t character) {
    if (character < 0x80) {
        return 0;
    }
    if (character < 0x800) {
        return 1;
    }
    return character < 0x10000 ? 2 : 3;
}

}  // namespace

Json Json::parse(std::string_view text) { return parse_value(text); }

const Json& Json::at(std::size_t position) const {
    return position < items.size() ? items[position] : null();
}

const Json& Json::get(std::string_view key) const {
    for (std::size_t position = 0; position < keys.size(); ++position) {
        if (keys[position] == key) {
            return items[position];
        }
    }
    return null();
}

std::string to_utf8(char32_t character) {
    // The first of several bytes starts with a 1 for each byte. The others hold six bits each.
    const unsigned following = continuation_bytes(character);
    const unsigned marker = following == 0 ? 0 : 0xff80U >> following;

    std::string bytes(1, static_cast<char>(marker | character >> (6 * following)));
    for (unsigned left = following; left > 0; --left) {
        bytes += static_cast<char>(0x80U | (character >> (6 * (left - 1)) & 0x3fU));
    }
    return bytes;
}

bool is_utf8(std::string_view bytes) {
    while (!bytes.empty()) {
        const std::size_t length = decode(bytes).length;
        if (length == 0) {
            return false;
        }
        bytes.remove_prefix(length);
    }
    return true;
}

std::string in_quotes(std::string_view bytes) {
    constexpr std::string_view hex_digits = "0123456789abcdef";

    std::string text = "\"";
    while (!bytes.empty()) {
        const auto [character, length] = decode(bytes);
        const std::string_view sequence = take(bytes, length == 0 ? 1 : length);
        if (length == 0) {
            text += "\\ufffd";
        } else if (character < ' ' || character == '"' || character == '\\') {
            text += {'\\', 'u', '0', '0', hex_digits[character / 16], hex_digits[character % 16]};
        } else {
            text += sequence;
        }
    }
    return text + '"';
}

std::string array(const std::vector<std::string>& items) {
    std::string text = "[";
    for (const std::string& item : items) {
        if (text.size() > 1) {
            text += ',';
        }
        text += item;
    }
    return text + ']';
}

void unfit(std::string_view shown) { throw EarlyAnswer{"{\"unfit\":" + in_quotes(shown) + '}'}; }

void impossible(std::string_view why) { throw EarlyAnswer{"{\"error\":" + in_quotes(why) + '}'}; }

WholeNumber to_whole(const Json& wire) {
    std::string_view digits = wire.text;
    const bool negative = skip(digits, '-');

    // The base 0 also reads the hexadecimal form in which large integers come.
    errno = 0;
    const unsigned long long magnitude = std::strtoull(std::string(digits).c_str(), nullptr, 0);
    if (errno != 0) {
        impossible(wire.text + " has more than 64 bits; bound it under [values]");
    }
    return {negative, magnitude};
}

std::string from_whole(WholeNumber number) {
    const std::string text = (number.negative ? "-" : "") + std::to_string(number.magnitude);
    return number.magnitude <= largest_json_integer ? text : in_quotes(text);
}

long double to_decimal(const Json& wire) {
    // With an exponent in place of its point, the number reads the same in any locale that the
    // program has set.
    std::string text = wire.text;
    const std::size_t point = text.find('.');
    if (point != std::string::npos) {
        text.erase(point, 1);
        text += "e-" + std::to_string(text.size() - point);
    }
    return std::strtold(text.c_str(), nullptr);
}

std::string from_decimal(long double number) {
    if (!std::isfinite(number)) {
        unfit(std::to_string(number));
    }

    // A decimal of the specification has this many places.
    constexpr int places = 18;
    const int length = std::snprintf(nullptr, 0, "%.*Lf", places, number);
    std::string text(static_cast<std::size_t>(length), ' ');
    static_cast<void>(std::snprintf(text.data(), text.size() + 1, "%.*Lf", places, number));

    // The program's locale may have put a comma there.
    text[text.size() - places - 1] = '.';
    return in_quotes(text);
}

char32_t to_character(const Json& wire) {
    return wire.text.empty() ? 0 : decode(wire.text).character;
}

}  // namespace pertinent
